package sdk

import (
	"fmt"
	"io"
	"reflect"

	"rainband/multilang/protocol"
)

// Partial is for a spout that stands in for another language, and learns only at run time whether it has
// the methods named Ack, Fail and Position.
type Partial interface {
	Lacks(method string) bool
}

func optional[T any](user any, method string) (found T, ok bool) {
	if partial, is := user.(Partial); is && partial.Lacks(method) {
		return found, false
	}
	found, ok = user.(T)
	return found, ok
}

// checkMethods refuses a component that seems to have an optional method but, by a slip in its
// signature or receiver, does not. It would otherwise never be called, and nothing would say so.
func checkMethods(user any, role string) error {
	given := reflect.TypeOf(user)
	widest := given
	if given.Kind() != reflect.Pointer {
		widest = reflect.PointerTo(given)
	}
	var err error
	check := func(optional reflect.Type) func(reflect.Method, bool) {
		return func(method reflect.Method, present bool) {
			switch {
			case !present || given.Implements(optional):
			case widest.Implements(optional):
				err = fmt.Errorf("the method %s of %v has a pointer receiver: pass a pointer", method.Name, given)
			default:
				err = fmt.Errorf("the method %s of %v does not have the signature that %v needs", method.Name, given, optional)
			}
		}
	}
	// The names are constants, or the linker would have to keep every method in the program.
	check(reflect.TypeFor[Initializer]())(widest.MethodByName("Init"))
	check(reflect.TypeFor[Configurer]())(widest.MethodByName("Options"))
	check(reflect.TypeFor[io.Closer]())(widest.MethodByName("Close"))
	if role == protocol.RoleBolt {
		check(reflect.TypeFor[BatchProcessor]())(widest.MethodByName("ProcessBatch"))
		check(reflect.TypeFor[WindowProcessor]())(widest.MethodByName("ProcessWindow"))
		check(reflect.TypeFor[Expirer]())(widest.MethodByName("ProcessExpired"))
		check(reflect.TypeFor[Ticker]())(widest.MethodByName("Tick"))
		check(reflect.TypeFor[Finisher]())(widest.MethodByName("Finish"))
	} else {
		check(reflect.TypeFor[Resumer]())(widest.MethodByName("Position"))
		check(reflect.TypeFor[Resumer]())(widest.MethodByName("SeekTo"))
		check(reflect.TypeFor[Acker]())(widest.MethodByName("Ack"))
		check(reflect.TypeFor[Failer]())(widest.MethodByName("Fail"))
		check(reflect.TypeFor[Activator]())(widest.MethodByName("SetActive"))
	}
	return err
}
