package cli

import "testing"

func TestFlagsThatExcludeEachOtherAreABadCommandLine(t *testing.T) {
	if status := Main(t.Context(), t.Context(), []string{"validate", "--json", "--graph"}); status != exitBadInput {
		t.Errorf("the exit status is %d", status)
	}
}
