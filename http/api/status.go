package api

// Status is what GET /status gives as JSON. What is not yet known, or does not
// apply, is null.
type Status struct {
	Ready  bool    `json:"ready"`
	WhyNot *string `json:"why_not"`
	// Applied is the WAL position reached, and Committed the time of the last commit applied.
	Applied   *string `json:"applied"`
	Committed Time    `json:"committed"`
	AsOf      Time    `json:"as_of"`

	LagMillis    int64 `json:"lag_ms"`
	MaxLagMillis int64 `json:"max_lag_ms"`

	// WALWritten is PostgreSQL's own position.
	WALWritten          *string `json:"wal_written"`
	WALRetainedBytes    int64   `json:"wal_retained_bytes"`
	MaxRetainedWALBytes int64   `json:"max_retained_wal_bytes"`

	// Starts counts the finished loads.
	Starts      int     `json:"starts"`
	Failures    int     `json:"failures"`
	LastFailure *string `json:"last_failure"`

	// Load and Warnings come with Detail only, and Load only while a load runs.
	Load     *Load    `json:"load,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Load is how far a load has come.
type Load struct {
	Rows int64 `json:"rows"`
	// Fraction runs from 0 to 1.
	Fraction float64 `json:"fraction"`
}
