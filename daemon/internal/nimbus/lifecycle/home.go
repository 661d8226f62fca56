package lifecycle

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/topology"
)

// This file carries a topology's saved data from one version, and one submit, to the next.

func storeURL(version cluster.Version) string { return config.StoreURL.Get(version.Topology.Config) }

// NextRank is above every rank in a home. It follows the clock, and so is also above those of a home that was deleted.
func NextRank(home cluster.Home, now time.Time) int64 { return max(home.Rank+1, now.UnixMicro()) }

func keptBy(c *topology.Component) cluster.Kept {
	kept := cluster.Kept{State: c.State != nil, Window: c.Window != nil}
	if len(c.Inputs) > 0 {
		kept.KeyFields = len(c.Inputs[0].Fields)
	}
	return kept
}

// Succeed gives a topology that has just been submitted what an earlier one of its name left. Without lasting
// data it keeps only the pins of endless spouts, and those only while their machines are there.
func (s State) Succeed(earlier cluster.Topology, facts Facts) State {
	s.Topology.Home, s.Topology.Pins = earlier.Home, earlier.Pins
	if len(earlier.Home.Bolts) > 0 {
		change := s.change()
		change.Note = fmt.Sprintf("%s goes on from what it saved before; to start afresh, first run `rainband kill --purge %[1]s`", s.Name())
		s.Topology.Change = &change
	}
	if earlier.Home.Lasting || earlier.Failure != "" {
		return s
	}
	version := s.Assignment.Version
	s.Topology.Pins = map[string]map[int]string{}
	for _, c := range version.Topology.Components {
		if c.Role == topology.Spout && !slices.Contains(version.Finite, c.ID) {
			pins := maps.Clone(earlier.Pins[pinKey(c)])
			maps.DeleteFunc(pins, func(_ int, machine string) bool { return facts.Gone(machine) })
			s.Topology.Pins[pinKey(c)] = pins
		}
	}
	return s
}

// Inherit returns a version that takes over the saved data, but for that of the components in drop. It
// refuses one that would orphan any.
func (s State) Inherit(version cluster.Version, drop []string, now time.Time) (cluster.Version, error) {
	home, top := s.Topology.Home, version.Topology
	if err := checkHeir(home, version, drop); err != nil {
		return version, err
	}
	// Unless it goes on from a version that runs, a topology without state starts afresh.
	if goesOn := s.Topology.Proven || (s.Topology.Failure != "" && home.Lasting); !goesOn && !top.Stateful() {
		drop = slices.Concat(drop, version.Finite)
		for _, c := range top.Components {
			if c.Role == topology.Bolt {
				drop = append(drop, c.ID)
			}
		}
	}
	version.Dropped = map[string]int64{}
	maps.Copy(version.Dropped, home.Dropped)
	for _, id := range drop {
		version.Dropped[id] = NextRank(home, now)
	}
	return version, nil
}

func checkHeir(home cluster.Home, version cluster.Version, drop []string) error {
	top := version.Topology
	if home.Lasting && (home.URL == "") != (storeURL(version) == "") {
		where := "in PostgreSQL, and this version has no " + config.StoreURL.Name
		if home.URL == "" {
			where = "in SQLite, and this version has a " + config.StoreURL.Name
		}
		return fmt.Errorf("what %s has saved is %s; to start afresh, first run `rainband kill --purge %[1]s`", top.Name, where)
	}
	var faults []error
	for _, id := range drop {
		if _, saved := home.Bolts[id]; !saved && top.Component(id) == nil {
			faults = append(faults, fmt.Errorf("--drop-state %.80q names no component of %s; those with state are: %s",
				id, top.Name, cmp.Or(strings.Join(slices.Sorted(maps.Keys(home.Bolts)), ", "), "none")))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(home.Bolts)) {
		if how := orphans(home.Bolts[id], top.Component(id)); how != "" && !slices.Contains(drop, id) {
			faults = append(faults, fmt.Errorf("bolt %s has saved state, and %s; to delete that state, add --drop-state %[1]s", id, how))
		}
	}
	return errors.Join(faults...)
}

// orphans says why a bolt could not use what was kept under its name, if it could not.
func orphans(kept cluster.Kept, heir *topology.Component) string {
	if heir == nil {
		return "this version has no such bolt"
	}
	switch now := keptBy(heir); {
	case kept.State && !now.State:
		return "in this version it has no `state`"
	case kept.Window && !now.Window:
		return "in this version it has no `window`"
	case kept.KeyFields != now.KeyFields:
		return fmt.Sprintf("this version groups it by %d fields and not %d, so no key would match", now.KeyFields, kept.KeyFields)
	}
	return ""
}

// settleIn notes that the version runs, and so from now on is the one that the saved data belongs to.
func (s State) settleIn() State {
	version, home := s.Assignment.Version, &s.Topology.Home
	home.URL, home.Dropped, home.Bolts = storeURL(version), version.Dropped, nil
	home.Lasting = version.Topology.Stateful() || version.Topology.Guarantee == topology.ExactlyOnce || version.NeedsPositions
	for _, c := range version.Topology.Components {
		if !c.Stateful() {
			continue
		}
		if home.Bolts == nil {
			home.Bolts = map[string]cluster.Kept{}
		}
		home.Bolts[c.ID] = keptBy(c)
	}
	s.Assignment.Keeper.Exists = home.Lasting
	return s
}
