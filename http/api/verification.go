package api

// Verification is what POST /verify gives as JSON.
type Verification struct {
	// Equal holds if every view was compared, and no cell differs.
	Equal bool `json:"equal"`
	// LSN is the position of the commit at which they were compared.
	LSN   string       `json:"lsn"`
	Views []Comparison `json:"views"`
}

// Comparison is that of one view with PostgreSQL's.
type Comparison struct {
	Name      string `json:"name"`
	Cells     int    `json:"cells"`
	Differing int    `json:"differing"`
	// Differences are the first of the cells that differ.
	Differences []Difference `json:"differences"`
	// Failure says why the view could not be compared to its end.
	Failure string `json:"failure,omitempty"`
}

// Difference is a cell's keys, and on each side the aggregates that differ. A side
// that has no such cell is null.
type Difference struct {
	Keys       string  `json:"keys"`
	Straum     *string `json:"straum"`
	PostgreSQL *string `json:"postgresql"`
}
