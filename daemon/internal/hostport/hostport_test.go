package hostport

import (
	"slices"
	"testing"
)

func TestWithPortKeepsAPortThatIsNamed(t *testing.T) {
	got := WithPort([]string{"a", "a:1", "::1", "[::1]", "[::1]:1"}, 2)
	if want := []string{"a:2", "a:1", "[::1]:2", "[::1]:2", "[::1]:1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestIsLoopback(t *testing.T) {
	for address, want := range map[string]bool{
		"localhost": true, "localhost:1": true, "127.0.0.2": true, "::1": true, "[::1]": true, "[::1]:1": true,
		"": false, ":1": false, "0.0.0.0": false, "::": false, "192.0.2.1:1": false, "localhost.example": false,
	} {
		if IsLoopback(address) != want {
			t.Errorf("for %q it is not %v", address, want)
		}
	}
}
