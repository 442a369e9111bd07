package pgwire

import (
	"strings"
	"testing"
	"time"

	"straum/tables/problem"
)

const total = "SELECT trips FROM trips"

func TestRepeatableReadSeesOneCommit(t *testing.T) {
	r := newRig(t, Options{})
	conn := r.connect()
	for i, begin := range []string{
		"BEGIN ISOLATION LEVEL REPEATABLE READ", "BEGIN; SET TRANSACTION ISOLATION LEVEL SERIALIZABLE",
		"BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1; COMMIT AND CHAIN",
		"SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL REPEATABLE READ; COMMIT; BEGIN",
	} {
		r.load(t, tripsView)
		converse(t, conn, begin, map[bool]string{true: "1"}[i == 2])
		r.addTrip(t) // The first ask takes the snapshot.
		converse(t, conn, total, "2")
		asOf := say(conn, "SHOW straum.as_of")
		r.addTrip(t)
		converse(t, conn, total, "2", "SET LOCAL straum.fresh = on; RESET ALL; SET LOCAL straum.fresh = on", "", total, "2")
		r.load(t, strings.Replace(tripsView, "AS trips FROM", "AS rides FROM", 1))
		converse(t, conn, total, "2", "SHOW straum.as_of", asOf, "COMMIT", "", "SELECT rides FROM trips", "1")
	}
}

func TestReadCommittedSeesEachCommit(t *testing.T) {
	r := newRig(t, Options{})
	conn := r.connect()
	converse(t, conn, "SHOW straum.as_of", "", "BEGIN", "", total, "1")
	now := say(conn, "SELECT now()")
	r.addTrip(t)
	converse(t, conn, total, "2", "SHOW straum.as_of", r.state.Load().AsOf.UTC().Format(timeLayout), "SELECT now()", now)
	converse(t, conn, "COMMIT; SELECT now() > '"+now+"'", "t")
}

func TestSettingsThatAreNotHonouredAreRefused(t *testing.T) {
	r := newRig(t, Options{})
	converse(t, r.connect(),
		"SET DateStyle = 'German'", "22023", "SET DateStyle = 'ISO, DMY'", "22023", "SET IntervalStyle = iso_8601", "22023",
		"SET extra_float_digits = 0", "22023", "SET client_encoding = 'LATIN1'", "22023", "SET search_path = sales", "22023",
		"SET search_path = 'sales, public, other'", "22023", "SET standard_conforming_strings = off", "22023", "SET straum.fresh = soon", "22023",
		"SET TIME ZONE 'Europe/Olso'", "22023", "SET statement_timeout = -1", "22023", "SET ROLE other", "42704",
		"SET transform_null_equals = on", "42704", "SET straum.as_of = 'now'", "55P02", "SET SESSION AUTHORIZATION other", "55P02",
		"SET application_name = '"+strings.Repeat("a", 2000)+"'", "54000", "BEGIN; SET TRANSACTION SNAPSHOT '1'", "0A000", "ROLLBACK", "",
		"SET transaction_read_only = off; SHOW transaction_read_only", "on", "SHOW ALL", "63")
	for _, parameters := range []string{"datestyle=SQL", "timezone=Mars", "options=-c%20extra_float_digits%3D-1"} {
		_, err := r.dial(parameters)
		wantCode(t, err, problem.InvalidArgument)
	}
	_, err := r.dial("replication=database")
	wantCode(t, err, problem.UndefinedObject)
}

func TestStartUpSettingsAreWhatResetRestores(t *testing.T) {
	conn, err := newRig(t, Options{}).dial(`timezone=GMT-01:00&options=--statement-timeout%3D90s%20-capplication_name%3Da%5C%20b`)
	must(t, err)
	converse(t, conn, "SET TIME ZONE 'UTC'; SET application_name = c; DISCARD ALL", "", "SELECT max(bucket) FROM trips", "2024-01-17 06:00:00+01",
		"SHOW application_name", "a b", "SET statement_timeout = 1; RESET statement_timeout; SHOW statement_timeout", "90s", "SELECT current_user", "straum")
}

func TestWritesAreRefused(t *testing.T) {
	converse(t, newRig(t, Options{}).connect(),
		"INSERT INTO trips VALUES (1)", "25006", "CREATE TABLE t ()", "25006", "COPY trips FROM STDIN", "25006", "TRUNCATE trips", "25006",
		"WITH gone AS (DELETE FROM trips RETURNING *) SELECT 1", "25006", "SELECT 1 INTO t", "25006",
		"COPY trips TO STDOUT", "0A000", "LISTEN news", "0A000", "DECLARE c CURSOR FOR SELECT 1", "0A000",
		"BEGIN READ WRITE; UPDATE trips SET trips = 0", "25006")
}

func TestChangedColumnsFailAPreparedStatement(t *testing.T) {
	r := newRig(t, Options{})
	conn := r.connect()
	_, err := conn.Prepare(t.Context(), "total", total, nil)
	must(t, err)
	r.load(t, tripsView)
	must(t, conn.ExecPrepared(t.Context(), "total", nil, nil, nil).Read().Err)
	r.load(t, strings.Replace(tripsView, "count(*)", "count(*)::int", 1))
	wantCode(t, conn.ExecPrepared(t.Context(), "total", nil, nil, nil).Read().Err, problem.NotSupported)
}

func TestConnectionsOutlastAStartOver(t *testing.T) {
	r := newRig(t, Options{})
	r.state.Store(nil)
	conn := r.connect()
	converse(t, conn, total, "57P03", "SET TIME ZONE 'UTC'", "")
	r.addTrip(t)
	converse(t, conn, total, "2")
}

func TestCancelRequests(t *testing.T) {
	r := newRig(t, Options{})
	conn := r.connect()
	answered := make(chan string)
	ask := func() {
		go func() { answered <- say(conn, "SET straum.fresh = on; "+total) }()
		<-r.waiting
	}
	ask()
	must(t, conn.CancelRequest(t.Context()))
	if got := <-answered; got != "57014" {
		t.Errorf("a cancelled ask gives %s", got)
	}

	// Neither a request between asks nor one with the wrong key cancels anything.
	must(t, conn.CancelRequest(t.Context()))
	conn.SecretKey()[0]++
	ask()
	must(t, conn.CancelRequest(t.Context()))
	select {
	case r.release <- struct{}{}:
	case <-time.After(10 * time.Second):
	}
	if got := <-answered; got != "1" {
		t.Errorf("an ask that nobody cancelled gives %s", got)
	}
	converse(t, conn, "SET statement_timeout = '10ms'; "+total, "57014")
}
