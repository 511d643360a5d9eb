package targettest

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"agentos/internal/domain"
	"agentos/internal/target"
)

// wantVolumes checks List and Has. A layer's name is followed by an asterisk.
func wantVolumes(t *testing.T, on target.Target, want ...string) {
	t.Helper()
	volumes, err := on.List(t.Context())
	must(t, err)
	var got []string
	for _, volume := range volumes {
		if has, err := on.Has(t.Context(), volume.Name); !has || err != nil || time.Since(volume.LastUsed).Abs() > time.Hour {
			t.Errorf("%+v: Has is %v, error %v", volume, has, err)
		}
		if volume.Sealed {
			volume.Name += "*"
		}
		got = append(got, volume.Name)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("volumes are %q, want %q", got, want)
	}
}

func testVolumesAreSeparate(t *testing.T, on target.Target) {
	Layer(t, on, "base", "echo base >shared")
	start := func(volume string) *Box { return Start(t, on, target.Spec{Volume: volume, Layers: []string{"base"}}) }
	const search = "find /workspace /tmp /var/tmp /run /dev/shm -name only-in-a | wc -l"

	a, b := start("a"), start("b")
	a.Must("echo a >shared; for folder in . $HOME /tmp /var/tmp /run /dev/shm; do touch $folder/only-in-a; done")
	b.Want("cat shared; echo b >shared", "base")
	a.Want("cat shared; "+search, "a\n6")
	b.Want(search, "0")

	must(t, a.Close())
	must(t, on.Remove(t.Context(), "a"))
	start("a").Want("cat shared; "+search, "base\n0")
}

func testVolumeOutlivesItsSandbox(t *testing.T, on target.Target) {
	Layer(t, on, "base", "touch kept deleted")
	Layer(t, on, "other", "touch other")
	for volume, layers := range map[string][]string{"plain": nil, "layered": {"base"}} {
		box := Start(t, on, target.Spec{Volume: volume, Layers: layers})
		box.Must("touch kept /tmp/lost; rm -f deleted; echo work >$HOME/file")
		WantProblem(t, refusedStart(t.Context(), on, target.Spec{Volume: volume}), domain.CodeConflict)
		must(t, box.Close())

		again := Start(t, on, target.Spec{Volume: volume, Layers: []string{"other"}})
		again.Want("ls; cat $HOME/file; ls /tmp", "kept\nwork")
	}
}

// Whatever a payload leaves, the volume can be opened and removed, and no link in it is followed.
func testDamagedVolume(t *testing.T, on target.Target) {
	outside := t.TempDir()
	Layer(t, on, "base", "touch file")
	for volume, layers := range map[string][]string{"plain": nil, "layered": {"base"}} {
		spec := target.Spec{Volume: volume, Layers: layers, Limits: target.Limits{DiskBytes: 1 << 30}}
		box := Start(t, on, spec)
		box.Must(fmt.Sprintf("echo work >file; mkfifo fifo; rmdir $HOME; ln -s %q $HOME; ln -s %[1]q outside", outside))
		box.Must("mkdir -p locked/inner " + strings.Repeat("deep/", 300) + "; touch locked/inner/file; chmod 0 locked/inner locked .")
		must(t, box.Close())

		again := Start(t, on, spec)
		again.Want("cat file; touch $HOME/file; stat -c %a locked", "work\n0")
		must(t, again.Close())
		must(t, on.Remove(t.Context(), volume))
	}
	wantVolumes(t, on, "base*")
	if entries, err := os.ReadDir(outside); len(entries) > 0 || err != nil {
		t.Errorf("the folder that was linked to holds %v, error %v", entries, err)
	}
}

func testLayers(t *testing.T, on target.Target) {
	Layer(t, on, "low", `mkdir merged was-folder locked; echo low >both; touch merged/low was-folder/low was-file
		ln -s merged was-link; ln -s /nowhere dangling; touch tool; chmod 751 tool
		echo inner >locked/file; chmod 0 locked/file locked; touch -d @1000000000 tool locked`)
	Layer(t, on, "high", "mkdir merged was-file was-link; echo high >both; touch merged/high was-file/high was-link/high; echo file >was-folder")
	const (
		survey = `cat both was-folder; echo merged/* was-file/* was-link/*; readlink dangling; stat -c '%a %Y' tool locked
			chmod 700 locked; stat -c %a locked/file; chmod 600 locked/file; cat locked/file`
		want = "high\nfile\nmerged/high merged/low was-file/high was-link/high\n/nowhere\n751 1000000000\n0 1000000000\n0\ninner"
	)
	first := Start(t, on, target.Spec{Volume: "first", Layers: []string{"low", "high"}})
	first.Want(survey, want)
	first.Must("echo changed >>both; echo changed >>locked/file; chmod 600 tool; rm -r merged dangling")
	must(t, first.Close())

	Start(t, on, target.Spec{Volume: "second", Layers: []string{"high", "low", "high"}}).Want(survey, want)
	WantProblem(t, refusedStart(t.Context(), on, target.Spec{Volume: "third", Layers: []string{"missing"}}), domain.CodeNotFound)
	WantProblem(t, refusedStart(t.Context(), on, target.Spec{Volume: "third", Layers: []string{"first"}}), domain.CodeNotFound)
	WantProblem(t, refusedStart(t.Context(), on, target.Spec{Volume: "low"}), domain.CodeConflict)
	wantVolumes(t, on, "first", "high*", "low*", "second")
}

func testSeal(t *testing.T, on target.Target) {
	box := Start(t, on, target.Spec{Volume: "draft"})
	box.Must("echo first >file")
	WantProblem(t, on.Seal(t.Context(), "draft", "layer"), domain.CodeConflict)
	must(t, box.Close())
	must(t, on.Seal(t.Context(), "draft", "layer"))
	Layer(t, on, "layer", "echo second >file")
	wantVolumes(t, on, "layer*")

	box = Start(t, on, target.Spec{Volume: "layered", Layers: []string{"layer"}})
	box.Want("cat file", "first")
	must(t, box.Close())
	WantProblem(t, on.Seal(t.Context(), "layered", "other"), domain.CodeInvalid)
	WantProblem(t, on.Seal(t.Context(), "missing", "other"), domain.CodeNotFound)
	must(t, Start(t, on, target.Spec{Volume: "plain"}).Close())
	WantProblem(t, on.Seal(t.Context(), "plain", "layered"), domain.CodeConflict)
	wantVolumes(t, on, "layer*", "layered", "plain")
}

func testRemove(t *testing.T, on target.Target) {
	Layer(t, on, "base", "touch file")
	box := Start(t, on, target.Spec{Volume: "a", Layers: []string{"base"}})
	WantProblem(t, on.Remove(t.Context(), "a"), domain.CodeConflict)
	box.Must("test -e file")
	must(t, box.Close())
	WantProblem(t, on.Remove(t.Context(), "base"), domain.CodeConflict)

	for _, name := range []string{"a", "a", "base"} {
		must(t, on.Remove(t.Context(), name))
		if has, err := on.Has(t.Context(), name); has || err != nil {
			t.Errorf("after removing %s: Has is %v, error %v", name, has, err)
		}
	}
	wantVolumes(t, on)
}

func testNames(t *testing.T, on target.Target) {
	must(t, Start(t, on, target.Spec{Volume: "-a_0"}).Close())
	for _, name := range []string{"", ".", "..", "a/b", "A", "a\n", strings.Repeat("a", 300)} {
		_, hasErr := on.Has(t.Context(), name)
		for _, err := range []error{
			hasErr,
			refusedStart(t.Context(), on, target.Spec{Volume: name}),
			refusedStart(t.Context(), on, target.Spec{Volume: "a", Layers: []string{name}}),
			on.Seal(t.Context(), "-a_0", name),
			on.Remove(t.Context(), name),
		} {
			WantProblem(t, err, domain.CodeInvalid)
		}
	}
	wantVolumes(t, on, "-a_0")
}
