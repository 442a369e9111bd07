package oracle

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// Truth is PostgreSQL's result, with each value written as Straum's JSON should have it.
type Truth struct {
	Answer
	types []uint32
}

// Query runs one statement on PostgreSQL. A failure of the statement is a *pgconn.PgError.
func Query(ctx context.Context, conn *pgx.Conn, sql string, args ...any) (*Truth, error) {
	// This mode gets every value as text, and prepares nothing that DDL could outdate.
	rows, err := conn.Query(ctx, sql, append([]any{pgx.QueryExecModeExec}, args...)...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	truth := &Truth{}
	for _, field := range rows.FieldDescriptions() {
		truth.Columns = append(truth.Columns, field.Name)
		truth.types = append(truth.types, field.DataTypeOID)
	}
	for rows.Next() {
		row := make([]json.RawMessage, len(truth.types))
		for i, text := range rows.RawValues() {
			if row[i], err = toJSON(truth.types[i], text); err != nil {
				return nil, err
			}
		}
		truth.Rows = append(truth.Rows, row)
	}
	return truth, rows.Err()
}

func toJSON(oid uint32, raw []byte) (json.RawMessage, error) {
	text := string(raw)
	switch {
	case raw == nil:
		return json.RawMessage("null"), nil
	case oid == pgtype.BoolOID:
		return json.Marshal(text == "t")
	case isNumber(oid) && json.Valid(raw): // NaN and the infinities are strings
		return json.RawMessage(text), nil
	case oid == pgtype.TimestamptzOID:
		var t pgtype.Timestamptz
		if err := t.Scan(text); err != nil {
			return nil, err
		}
		text = timeText(t.Time, t.InfinityModifier)
	case oid == pgtype.TimestampOID:
		var t pgtype.Timestamp
		if err := t.Scan(text); err != nil {
			return nil, err
		}
		text = timeText(t.Time, t.InfinityModifier)
	}
	return json.Marshal(text)
}

func timeText(t time.Time, infinity pgtype.InfinityModifier) string {
	if infinity != pgtype.Finite {
		return infinity.String()
	}
	return t.UTC().Format(time.RFC3339Nano)
}

func isFloat(oid uint32) bool { return oid == pgtype.Float4OID || oid == pgtype.Float8OID }

func isNumber(oid uint32) bool {
	return isFloat(oid) || oid == pgtype.NumericOID || oid == pgtype.Int2OID || oid == pgtype.Int4OID || oid == pgtype.Int8OID
}

func isTime(oid uint32) bool { return oid == pgtype.TimestamptzOID || oid == pgtype.TimestampOID }
