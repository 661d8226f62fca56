package protocol

// Release is the version of Rainband: of the binary, and of every SDK. The other languages each declare it once more,
// and a test in tests/dist keeps them equal.
const Release = "0.1.0"

// SDK says which copy of one of Rainband's own SDKs a child runs. Other libraries leave it out.
type SDK struct {
	Release string `json:"release"`
	// Path is where the copy was loaded from, or empty if it was compiled in.
	Path string `json:"path,omitempty"`
	// Hides is the release of an installed copy that comes later on the search path.
	Hides string `json:"hides,omitempty"`
}
