package bundle

// Excluder returns the test for what a bundle of dir leaves out, given a slash-separated name within it.
func Excluder(dir string) (func(name string, isDir bool) bool, error) {
	all, err := readRules(dir)
	return all.exclude, err
}
