package http

import (
	"fmt"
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
	"straum/tables/cube"
	"straum/tables/problem"
	"straum/tables/spec"
)

// rowsPerPage is the count of a request that gives none.
const rowsPerPage = 1000

func (h *handler) views(x *exchange) error {
	state, err := h.feed.Current()
	if err != nil {
		return err
	}
	views := describeViews(state.Snapshot)
	if x.format == api.JSON {
		return sendJSON(x, views)
	}
	x.send(http.StatusOK, api.Table, format.Views(views))
	return nil
}

func (h *handler) viewSpec(x *exchange) error {
	view, err := h.findView(x.request.PathValue("name"))
	if err != nil {
		return err
	}
	x.send(http.StatusOK, api.Table, []byte(view.Statement+"\n"))
	return nil
}

func (h *handler) viewRows(x *exchange) error {
	view, err := h.findView(x.request.PathValue("name"))
	if err != nil {
		return err
	}
	start, count, err := readPage(x.request.URL.RawQuery)
	if err != nil {
		return err
	}
	began := time.Now()
	answer, total, err := h.engine.Rows(x.request.Context(), view.Name, start, count)
	if err != nil {
		return err
	}
	x.sendAnswer(answer, time.Since(began), format.Options{Paged: true, Total: total})
	return nil
}

func (h *handler) findView(name string) (*spec.View, error) {
	state, err := h.feed.Current()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, view := range state.Model().Views {
		if view.Name == name {
			return view, nil
		}
		names = append(names, view.Name)
	}
	hint := "the views are " + strings.Join(names, ", ")
	if nearest, ok := problem.Nearest(name, names); ok {
		hint = fmt.Sprintf("did you mean %s?", nearest)
	}
	return nil, refuse(http.StatusNotFound, "there is no view %.100q; %s", name, hint)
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

func describeViews(snapshot *cube.Snapshot) api.Views {
	model := snapshot.Model()
	views := api.Views{Views: []api.View{}, Dims: []api.Dim{}}
	for i, view := range model.Views {
		views.Views = append(views.Views, describeView(view, snapshot.View(i).Stats()))
	}
	for i, table := range model.Tables {
		if slices.ContainsFunc(model.Dims, func(dim *spec.Dim) bool { return dim.Table == i }) {
			views.Dims = append(views.Dims, api.Dim{Name: table.Name.String(), Rows: snapshot.DimRows(i)})
		}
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
