package expr

import (
	"strings"

	"straum/tables/expr/calendar"
)

// wallClock is for times with no zone. A Clock in UTC never changes, so it can be shared.
var wallClock calendar.Clock

// clock returns the clock of the session's zone.
func (env *Env) clock() *calendar.Clock {
	if env.sessionClock.Zone() != env.Zone {
		env.sessionClock = calendar.In(env.Zone)
	}
	return &env.sessionClock
}

// clockOf returns the clock that shows times of kind k.
func (env *Env) clockOf(k Kind) *calendar.Clock {
	if k == TimestampTZ {
		return env.clock()
	}
	return &wallClock
}

// clockNamed returns the clock of a zone given as text or as an interval east of
// UTC. It is valid until the next call.
func (env *Env) clockNamed(zone Value) (*calendar.Clock, error) {
	if zone.form == formInterval {
		if months, days, _ := zone.Interval(); months != 0 || days != 0 || magnitude(zone.n) > uint64(calendar.Day) {
			return nil, errZoneInterval
		}
		env.namedClock, env.zoneName = calendar.In(calendar.FixedZone(zone.n)), ""
	} else if zone.s != env.zoneName || zone.s == "" {
		location, err := calendar.ResolveZone(zone.s)
		if err != nil {
			return nil, err
		}
		env.namedClock, env.zoneName = calendar.In(location), strings.Clone(zone.s)
	}
	return &env.namedClock, nil
}
