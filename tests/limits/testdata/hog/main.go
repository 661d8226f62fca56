// Hog is a bolt that takes 300 MiB and hangs, the first time that it meets the line 7.
package main

import (
	"bytes"
	"os"
	"runtime"
	"time"

	"rainband/multilang/sdk"
)

func pass(in sdk.Tuple, out *sdk.Output) error {
	if in.At(0).Text() == "7" && os.Mkdir("met", 0o700) == nil {
		held := bytes.Repeat([]byte("x"), 300<<20)
		time.Sleep(time.Hour)
		runtime.KeepAlive(held)
	}
	out.Emit(in.At(0).Text())
	return nil
}

func main() { sdk.RunBolt(sdk.BoltFunc(pass)) }
