package file

import (
	"os"
	"strings"
	"testing"
	"time"

	"rainband/multilang/component"
)

// following runs a story for a plain path, and for a glob that matches the rotated files too.
func following(t *testing.T, story func(*folder)) {
	for _, path := range []string{"app.log", "app.log*"} {
		t.Run(path, func(t *testing.T) { story(newFolder(t, component.Options{"path": path, "follow": true})) })
	}
}

func TestAHalfWrittenLineWaitsForItsEnd(t *testing.T) {
	following(t, func(f *folder) {
		l := f.open().want()
		f.add("app.log", "a\nha")
		l.want("a")
		l = f.open(l.stop()).want()
		f.add("app.log", "lf\ntorn")
		l.want("half")
		f.must(os.Truncate(f.path("app.log"), int64(len("a\nhalf\n"))))
		f.add("app.log", "b\n")
		l.want("b")
	})
}

func TestRotationByRenaming(t *testing.T) {
	following(t, func(f *folder) {
		f.add("app.log", "a\n")
		l := f.open().want("a")
		f.add("app.log", "b\n")
		f.rename("app.log", "app.log.1")
		f.add("app.log", "c\n")
		l.want("b", "c")
		f.add("app.log.1", "late\nunended")
		l.want("late").outwait().want("unended")

		f.rename("app.log.1", "app.log.2")
		f.write("app.log.2.gz", zip(f.read("app.log.2"))[:15])
		l.want()
		f.write("app.log.2.gz", zip(f.read("app.log.2")))
		l.want()
		f.must(os.Remove(f.path("app.log.2")))
		f.add("app.log", "d\n")
		f.open(l.want("d").stop()).want()
	})
}

func TestRotationByCopyingAndTruncating(t *testing.T) {
	following(t, func(f *folder) {
		f.add("app.log", "a\n")
		l := f.open().want("a")
		f.add("app.log", "unread\n")
		f.write("app.log.1", f.read("app.log"))
		f.write("app.log", "as long as before\n")
		l.want("unread", "as long as before")

		f.rename("app.log.1", "app.log.2")
		f.write("app.log.1", f.read("app.log"))
		f.add("app.log", "after the copy\n")
		l.want("after the copy")
		f.write("app.log", "b\n")
		f.open(l.want("b").stop()).want()
	})
}

func TestTruncationWithNoCopy(t *testing.T) {
	following(t, func(f *folder) {
		f.add("app.log", "a\nb\n")
		l := f.open().want("a", "b")
		f.write("app.log", "")
		l.want()
		f.add("app.log", "a\n")
		l.want("a")
	})
}

func TestRotationsWhileStopped(t *testing.T) {
	for _, names := range [][2]string{
		{"app.log.2", "app.log.1"}, {"app.log.2.gz", "app.log.1.gz"},
		{"app.log-20310501.gz", "app.log-20310502"}, {"app-2031-05-01.log", "app-2031-05-02.log"},
	} {
		following(t, func(f *folder) {
			f.add("app.log", "a\n")
			f.add("app-other.log", "not ours\n")
			saved := f.open().want("a").stop()
			f.must(os.Remove(f.path("app.log")))
			for i, text := range []string{"a\nb\n", "c\n"} {
				if strings.HasSuffix(names[i], ".gz") {
					text = zip(text)
				}
				f.write(names[i], text)
				f.touch(names[i], time.Duration(i+1)*time.Second)
			}
			f.write("app.log", "d\n")
			f.open(f.open(saved).want("b", "c", "d").stop()).want()
		})
	}
}

func TestAFileThatWasEmptyAtTheStopIsNotMissed(t *testing.T) {
	f := newFolder(t, component.Options{"path": "app.log", "follow": true})
	f.write("app.log.1", "before the start\n")
	f.touch("app.log.1", -time.Hour)
	f.write("app.log", "")
	saved := f.open().want().stop()
	f.rename("app.log.1", "app.log.2")
	f.write("app.log.1", "a\n")
	f.touch("app.log.1", time.Second)
	f.open(saved).want("a")
}

func TestStartingAtTheEndKeepsTheHeaderAndLineNumbers(t *testing.T) {
	f := newFolder(t, component.Options{"path": "*.csv", "follow": true, "start": "end", "format": "csv"}, "n")
	f.write("a.csv", "n\n"+numbered(1, 30_000)+"ha")
	first := f.open()
	f.add("a.csv", "lf\n1,2\n")
	first.stop()
	l := f.open().want("half", "a.csv:30003: it has 2 columns, and the header has 1")
	f.write("b.csv", "n\nnew\n")
	saved := l.want("new").stop()
	f.add("a.csv", "\"two\n")
	l = f.open(saved).want()
	f.add("a.csv", "lines\"\n")
	f.open(l.stop()).want(`two\u000alines`)
}

func TestFollowingUTF16AcrossASplitCharacter(t *testing.T) {
	f := newFolder(t, component.Options{"path": "in", "follow": true, "encoding": "utf-16"})
	f.write("in", "\xff\xfea\x00\n\x00\xe8")
	l := f.open().want("a")
	f.add("in", "\x96\n\x00")
	saved := l.want("雨").stop()
	f.add("in", "b\x00\n\x00")
	f.open(saved).want("b")
}
