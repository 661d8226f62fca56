// Package sdk writes spouts and bolts in Go. A program passes one to [RunBolt] or [RunSpout]:
//
//	func main() {
//		sdk.RunBolt(sdk.BoltFunc(func(in sdk.Tuple, out *sdk.Output) error {
//			for word := range strings.FieldsSeq(in.At(0).Text()) {
//				out.Emit(word)
//			}
//			return nil
//		}))
//	}
//
// Emits are anchored to the input. Returning nil acks it. An error or a panic fails it, and drops
// its unsent emits. A component opts into more by having the methods of [Initializer], [Ticker],
// [Finisher] and the other small interfaces here, or of [io.Closer].
//
// The package and all that it imports use only the standard library, so that the copy in the
// rainband binary compiles with no network.
package sdk
