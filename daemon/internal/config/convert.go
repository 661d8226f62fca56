package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"

	"rainband/daemon/internal/yamlfile"
)

var (
	durationType = reflect.TypeFor[time.Duration]()
	errWrongType = errors.New("wrong type")
)

// convert turns a value from YAML, JSON or Go into the key's type.
func (d *declaration) convert(raw any) (reflect.Value, error) {
	value := reflect.New(d.goType).Elem()
	err := d.assign(value, raw)
	if errors.Is(err, errWrongType) {
		shown, _ := json.Marshal(mask(d.name, raw))
		err = fmt.Errorf("must be %s, not %.60s", d.typeName(d.goType), shown)
	}
	return value, err
}

func (d *declaration) assign(into reflect.Value, raw any) error {
	from := reflect.ValueOf(raw)
	switch {
	case raw == nil:
		return errWrongType
	case into.Kind() == reflect.Slice:
		return d.assignList(into, from)
	case into.Kind() == reflect.Map:
		return d.assignMap(into, from)
	case from.Kind() == reflect.Slice || from.Kind() == reflect.Map:
		return errWrongType
	}
	if number, ok := raw.(float64); ok {
		return d.assignScalar(into, strconv.FormatFloat(number, 'f', -1, 64))
	}
	return d.assignScalar(into, fmt.Sprint(raw))
}

// assignList takes a lone value for a list of one.
func (d *declaration) assignList(into, from reflect.Value) error {
	if from.Kind() != reflect.Slice {
		from = reflect.ValueOf([]any{from.Interface()})
	}
	into.Set(reflect.MakeSlice(into.Type(), from.Len(), from.Len()))
	for i := range from.Len() {
		if err := d.assign(into.Index(i), from.Index(i).Interface()); err != nil {
			return err
		}
	}
	return nil
}

func (d *declaration) assignMap(into, from reflect.Value) error {
	if from.Kind() != reflect.Map {
		return errWrongType
	}
	into.Set(reflect.MakeMap(into.Type()))
	for key, item := range from.Seq2() {
		value := reflect.New(into.Type().Elem()).Elem()
		if err := d.assign(value, item.Interface()); err != nil {
			return err
		}
		into.SetMapIndex(reflect.ValueOf(fmt.Sprint(key)), value)
	}
	return nil
}

func (d *declaration) assignScalar(into reflect.Value, text string) error {
	switch into.Kind() {
	case reflect.String:
		into.SetString(text)
		return nil
	case reflect.Bool:
		flag, ok := yamlfile.ParseBool(text)
		if !ok {
			return errWrongType
		}
		into.SetBool(flag)
		return nil
	default:
		return d.assignNumber(into, text)
	}
}

func (d *declaration) assignNumber(into reflect.Value, text string) error {
	spelt, _ := yamlfile.Resolve(text).(json.Number)
	number, err := spelt.Float64()
	if into.Type() == durationType {
		unit, _ := d.unit()
		if number = math.Ceil(number*float64(unit) - 0.5); err != nil {
			var duration time.Duration
			duration, err = time.ParseDuration(text)
			number = float64(duration)
		}
	}
	exact, inexact := spelt.Int64()
	switch {
	case err != nil && len(text) > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9':
		return fmt.Errorf("is %.40s, which could be decimal or octal; drop the leading zero", text)
	case err != nil:
		return errWrongType
	case number < 0:
		return errors.New("cannot be negative")
	case into.CanFloat():
		into.SetFloat(number)
	case inexact == nil && into.Type() != durationType:
		into.SetInt(exact)
	case number >= math.MaxInt64:
		return errors.New("is too large")
	case number != math.Trunc(number):
		return errWrongType
	default:
		into.SetInt(int64(number))
	}
	return nil
}

// spell returns a value of the key's type as JSON's types.
func (d *declaration) spell(value reflect.Value) any {
	plain := value.Interface()
	if duration, ok := plain.(time.Duration); ok {
		unit, _ := d.unit()
		return json.Number(strconv.FormatFloat(float64(duration)/float64(unit), 'f', -1, 64))
	}
	var spelt any
	if data, err := json.Marshal(plain); err != nil || decodeExactly(data, &spelt) != nil {
		return plain
	}
	return spelt
}

func (d *declaration) typeName(of reflect.Type) string {
	if of == durationType {
		_, unit := d.unit()
		return "a number of " + unit
	}
	switch of.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "text"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		if of.Elem().Kind() == reflect.String {
			return "a list of text"
		}
		return "a list of whole numbers"
	case reflect.Map:
		return "a map of names to values"
	default:
		return "a whole number"
	}
}
