package main

import (
	"errors"
	"os"
	"path/filepath"

	"rainband"
	"rainband/multilang/protocol"
)

// packages builds the wheel, the npm tarball and the gem, each with its language's own tool. Their code is the binary's
// copy, so that nothing stray in the work tree gets in.
func (r release) packages() (files, error) {
	out, stage := filepath.Join(r.scratch, "packages"), filepath.Join(r.scratch, "stage")
	if err := os.Mkdir(out, 0o700); err != nil {
		return nil, err
	}
	gem := filepath.Join(out, "rainband-"+protocol.Release+".gem")
	for _, sdk := range []struct {
		// notice is the folder from which the tool picks NOTICE up.
		folder, notice string
		// more is what the package needs and the binary does not carry.
		more, command []string
	}{
		{"python", "python/rainband", []string{"python/pyproject.toml"}, []string{r.python, "-m", "flit_core.wheel", "--outdir", out}},
		{"node", "node", nil, []string{"npm", "pack", "--offline", "--no-update-notifier", "--cache", r.scratch + "/npm", "--pack-destination", out}},
		{"ruby", "ruby", []string{"ruby/rainband.gemspec", "ruby/sig"}, []string{"gem", "build", "rainband.gemspec", "--output", gem}},
	} {
		source := files{}
		err := errors.Join(
			source.add(".", rainband.SDKs, sdk.folder),
			source.add(".", os.DirFS("."), sdk.more...),
			source.add(sdk.folder, os.DirFS("."), "LICENSE"),
			source.add(sdk.notice, os.DirFS("."), "NOTICE"),
			source.write(stage),
		)
		if err == nil {
			_, err = run(filepath.Join(stage, sdk.folder), nil, sdk.command[0], sdk.command[1:]...)
		}
		if err != nil {
			return nil, err
		}
	}
	built := files{}
	return built, built.add(".", os.DirFS(out), ".")
}
