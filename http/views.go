package http

import (
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"straum/http/api"
	"straum/http/format"
	"straum/sqlengine"
	"straum/tables/cube"
	"straum/tables/problem"
	"straum/tables/spec"
)

// rowsPerPage is the count of a request that gives none.
const rowsPerPage = 1000

func (h *handler) views(x *exchange) error {
	listing, err := h.engine.List(x.context(), x.pass.Caller())
	if err != nil {
		return err
	}
	return sendReport(x, describeViews(listing), format.Views)
}

func (h *handler) viewSpec(x *exchange) error {
	switch view, table, err := h.findNamed(x); {
	case err != nil:
		return err
	case view != nil:
		x.send(http.StatusOK, api.Table, []byte(view.Statement+"\n"))
	default:
		x.send(http.StatusOK, api.Table, format.OutsideTable(*table))
	}
	return nil
}

func (h *handler) viewRows(x *exchange) error {
	view, table, err := h.findNamed(x)
	if err != nil {
		return err
	}
	start, count, err := readPage(string(x.http.URI().QueryString()))
	if err != nil {
		return err
	}
	var answer *sqlengine.Answer
	began, page := time.Now(), format.Options{Paged: true}
	if view != nil {
		answer, page.Total, err = h.engine.Page(x.context(), x.pass.Caller(), view.Name, start, count)
	} else {
		answer, page.Total, err = h.tablePage(x, table, start, count)
	}
	if err != nil {
		return err
	}
	x.sendAnswer(answer, time.Since(began), page)
	return nil
}

// findNamed returns the view that the path names, or else the outside table.
func (h *handler) findNamed(x *exchange) (*spec.View, *api.OutsideTable, error) {
	name := x.name
	view, err := h.engine.View(x.pass.Caller(), name)
	if err == nil || problem.All(err)[0].Code != problem.UndefinedTable {
		return view, nil, err
	}
	table, err := h.findTable(x, name, problem.All(err)[0].Hint)
	return nil, table, err
}

func readPage(rawQuery string) (start, count int, err error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return 0, 0, refuse(http.StatusBadRequest, "cannot read the query string: %v", err)
	}
	query.Del("detail")
	count = rowsPerPage
	numbers := map[string]*int{"start": &start, "count": &count}
	var problems problem.List
	for _, name := range slices.Sorted(maps.Keys(query)) {
		value := strings.Join(query[name], ",")
		n, err := strconv.ParseUint(value, 10, 31)
		switch {
		case numbers[name] == nil:
			problems.Add(problem.New(problem.InvalidArgument, "unknown parameter %.100q", name).WithHint("a page takes start and count"))
		case err != nil:
			problems.Add(problem.New(problem.InvalidArgument, "%s must be one whole number from 0 to %d, not %.100q", name, math.MaxInt32, value))
		default:
			*numbers[name] = int(n)
		}
	}
	return start, count, problems.Err()
}

func describeViews(listing *sqlengine.Listing) api.Views {
	views := api.Views{Views: []api.View{}, Dims: []api.Dim{}}
	for _, view := range listing.Views {
		views.Views = append(views.Views, describeView(view.View, view.Stats))
	}
	for _, dim := range listing.Dims {
		views.Dims = append(views.Dims, api.Dim{Name: dim.Name, Rows: dim.Rows})
	}
	for _, table := range listing.Outside {
		views.Tables = append(views.Tables, describeTable(table))
	}
	return views
}

func describeView(view *spec.View, stats cube.Stats) api.View {
	described := api.View{Name: view.Name, Cells: stats.Cells, BucketSeconds: []int64{}, Keys: []api.Column{}, Measures: []api.Column{}}
	if view.Time != nil {
		for _, width := range view.Time.Widths {
			described.BucketSeconds = append(described.BucketSeconds, int64(width/time.Second))
		}
	}
	if !stats.From.IsNull() {
		described.From, described.To = stats.From.Time().Format(time.RFC3339), stats.To.Time().Format(time.RFC3339)
	}
	for _, column := range view.Columns {
		list := &described.Keys
		switch column.Role {
		case spec.TimeRole:
			described.Time = column.Name
		case spec.MeasureRole:
			list = &described.Measures
		}
		*list = append(*list, api.Column{Name: column.Name, Type: column.Expr.Type.String()})
	}
	return described
}
