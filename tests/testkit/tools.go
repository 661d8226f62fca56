package testkit

import (
	"cmp"
	"os"
	"os/exec"
	"strconv"
	"testing"
)

// Program returns the path of a program on PATH, and fails the test by its name if there is none.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		tb.Fatalf("this test needs %s, which is not on PATH; `make tools` installs it or says how", name)
	}
	return path
}

// NumberFromEnv returns the number in a variable that lengthens or seeds a test, or fallback if that is not set.
func NumberFromEnv(tb testing.TB, name string, fallback int) int {
	tb.Helper()
	number, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(fallback)))
	if err != nil {
		tb.Fatalf("%s: %v", name, err)
	}
	return number
}

// PythonBin returns the bin folder of a virtual environment with pystorm, streamparse and pytest. Give it to
// Project.PrependPath.
func PythonBin(tb testing.TB) string {
	tb.Helper()
	return Tool(tb, "python", "bin")
}

// StormLibraries returns the folder with storm.py, storm.rb and storm.js as Apache Storm publishes them.
func StormLibraries(tb testing.TB) string {
	tb.Helper()
	return Tool(tb, "multilang", "resources")
}

// Tool returns the path of a file in what scripts/tools.sh sets up under a name.
func Tool(tb testing.TB, name, file string) string {
	tb.Helper()
	path := Path(".tools", name, file)
	if _, err := os.Stat(path); err != nil {
		tb.Fatalf("this test needs .tools/%s, which `make tools` installs: %v", name, err)
	}
	return path
}
