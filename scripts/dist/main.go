// Command dist makes the archives and SDK packages of a release. `make dist` runs it from the repository's root.
//
// Its output depends only on the source, the toolchains and SOURCE_DATE_EPOCH.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"rainband"
	"rainband/multilang/protocol"
)

const (
	mainPackage = "./daemon/cmd/rainband"
	outFolder   = "dist"
)

type release struct {
	ldflags string
	// python can import flit_core.
	python string
	date   time.Time
	// scratch is a temporary folder.
	scratch string
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("dist: ")
	var r release
	flag.StringVar(&r.ldflags, "ldflags", "", "more flags for the linker")
	flag.StringVar(&r.python, "python", "python3", "a Python that has flit_core")
	flag.Parse()
	if err := r.make(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

// make replaces the output folder, and only once everything is built.
func (r release) make(targets []string) error {
	seconds, err := strconv.ParseInt(os.Getenv("SOURCE_DATE_EPOCH"), 10, 64)
	if err != nil {
		return fmt.Errorf("SOURCE_DATE_EPOCH must be the time of the source, in seconds: %w", err)
	}
	r.date = time.Unix(seconds, 0)
	if r.scratch, err = os.MkdirTemp("", "rainband-dist-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.scratch)

	packages, err := r.packages()
	if err != nil {
		return err
	}
	products := maps.Clone(packages)
	for _, target := range targets {
		name := "rainband-" + protocol.Release + "-" + strings.ReplaceAll(target, "/", "-")
		log.Println("building", name)
		content, err := r.content(target, packages)
		if err == nil {
			products[name+".tar.gz"], err = content.archive(name, r.date)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
	}
	products["SHA256SUMS"] = checksums(products)
	if err := os.RemoveAll(outFolder); err != nil {
		return err
	}
	return products.write(outFolder)
}

// content is what the archive for a target, such as linux/amd64, holds.
func (r release) content(target string, packages files) (files, error) {
	system, processor, found := strings.Cut(target, "/")
	if !found {
		return nil, errors.New("a target is a system and a processor, such as linux/amd64")
	}
	env := []string{"GOOS=" + system, "GOARCH=" + processor, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=", "GOWORK=off"}
	_, err := run(".", env, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w "+r.ldflags,
		"-o", filepath.Join(r.scratch, binaryName), mainPackage)
	if err != nil {
		return nil, err
	}
	content := files{"sdk/go/go.mod": []byte(rainband.GoMod)}
	for name, text := range packages {
		content["sdk/"+name] = text
	}
	return content, errors.Join(
		content.add(".", os.DirFS(r.scratch), binaryName),
		content.add(".", os.DirFS("."), "LICENSE", "NOTICE", "CHANGELOG.md"),
		content.add(".", rainband.SDKs, "conf"),
		content.add("sdk/go", rainband.SDKs, "multilang"),
		content.add("sdk/go", os.DirFS("."), "LICENSE", "NOTICE"),
		content.addLicenses("licenses", env),
	)
}

// checksums is in the form that `sha256sum --check` reads.
func checksums(products files) (text []byte) {
	for _, name := range slices.Sorted(maps.Keys(products)) {
		text = fmt.Appendf(text, "%x  %s\n", sha256.Sum256(products[name]), name)
	}
	return text
}

// run returns what a program printed. env is added to this process's own.
func run(dir string, env []string, program string, args ...string) (string, error) {
	command := exec.Command(program, args...)
	var stderr strings.Builder
	command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", command, err, out, &stderr)
	}
	return string(out), nil
}
