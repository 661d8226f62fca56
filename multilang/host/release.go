package host

import (
	"fmt"
	"log/slog"
	"strings"

	"rainband/multilang/protocol"
)

// checkRelease refuses an SDK from another series of releases, and warns of any smaller difference from the binary.
func checkRelease(sdk *protocol.SDK, log *slog.Logger) error {
	if sdk == nil {
		return nil
	}
	if sdk.Hides != "" && sdk.Hides != protocol.Release {
		log.Warn(fmt.Sprintf("SDK %s is installed, so editors and tests see that, but this child runs SDK %s; install that release",
			sdk.Hides, sdk.Release))
	}
	if sdk.Release == protocol.Release {
		return nil
	}
	origin, remedy := "was built with SDK "+sdk.Release, "build it again with `rainband exec`"
	if sdk.Path != "" {
		origin, remedy = "loaded SDK "+sdk.Release+" from "+sdk.Path, "update that copy, or remove it to get the binary's own"
	}
	mismatch := fmt.Errorf("it %s, and this is Rainband %s; %s", origin, protocol.Release, remedy)
	if series(sdk.Release) != series(protocol.Release) {
		return mismatch
	}
	log.Warn(mismatch.Error())
	return nil
}

// series is the first two numbers of a release.
func series(release string) string {
	major, rest, _ := strings.Cut(release, ".")
	minor, _, _ := strings.Cut(rest, ".")
	return major + "." + minor
}
