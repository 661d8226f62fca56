// Split is a bolt that emits each word of a line.
package main

import (
	"strings"

	"rainband/multilang/sdk"
)

func split(in sdk.Tuple, out *sdk.Output) error {
	for word := range strings.FieldsSeq(in.At(0).Text()) {
		out.Emit(word)
	}
	return nil
}

func main() { sdk.RunBolt(sdk.BoltFunc(split)) }
