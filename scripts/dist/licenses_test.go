package main

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestLegalFilesAreFoundAtAnyDepthAndNothingElse(t *testing.T) {
	wanted := []string{"LICENSE.txt", "NOTICE", "fonts/OFL.txt", "licenses/ftl.txt", "zstd/LICENSE-GO"}
	module := fstest.MapFS{}
	for _, name := range append([]string{"notice_response.go", "check_license.sh", "testdata/COPYING", "README"}, wanted...) {
		module[name] = &fstest.MapFile{}
	}
	found := files{}
	err := found.addModuleLicenses(".", module)
	if got := slices.Sorted(maps.Keys(found)); err != nil || !slices.Equal(got, wanted) {
		t.Errorf("found %q, %v; want %q", got, err, wanted)
	}
}

func TestAModuleWithoutALicenceIsRefused(t *testing.T) {
	err := files{}.addModuleLicenses("example.com/bare", fstest.MapFS{"NOTICE": {}, "vendored/LICENSE": {}})
	if err == nil || !strings.Contains(err.Error(), "example.com/bare") {
		t.Errorf("the error is %v", err)
	}
}
