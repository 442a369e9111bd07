package cube

import (
	"slices"
	"unsafe"

	"straum/tables/cube/cells"
	"straum/tables/cube/dict"
	"straum/tables/cube/measure"
	"straum/tables/expr"
	"straum/tables/spec"
)

const mostListedKeys = 64 << 10

// dimWriter keeps one dim current.
type dimWriter struct {
	def  *spec.Dim
	name string
	dim
	published *dim
	// The last apply turned previous into published by changing the rows of
	// changedKeys, or if replaced, of too many keys to list.
	previous    *dim
	changedKeys []expr.Value
	replaced    bool

	// dictionaries are in the order of dim.values.
	dictionaries []*dict.Dictionary
	usage        usage
	// deletes counts the rows removed since the dictionaries were swept.
	deletes int
	// batch holds one page's rows and their changes, keyed as in a dimDelta.
	batch cells.Batch
}

// dimDelta folds a table's rows into a change to one dim: cells whose keys are
// the codes of the join key, the columns and the fault.
type dimDelta struct {
	gatherer
	dim   *dimWriter
	keyer joinKeyer
}

func newDimWriter(def *spec.Dim, source *spec.Table) *dimWriter {
	width := len(def.Columns) + 2
	w := &dimWriter{def: def, name: source.Name.String(), dim: dim{width: width}, dictionaries: newDictionaries(width)}
	w.batch.Reset(width)
	w.publish()
	return w
}

func newDimDelta(w *dimWriter) *dimDelta {
	d := &dimDelta{dim: w}
	d.init(w.width, &w.usage)
	return d
}

func (d *dimDelta) fold(env *expr.Env, sign int64) {
	w, row := d.dim, rowReader{env: env}
	var key, fault expr.Value
	if w.def.Where == nil || row.read(w.def.Where).Bool() {
		key = d.keyer.key(w.def.Key, &row)
	}
	if row.fault != nil {
		fault = d.withKey(faultValue(row.fault), env)
	} else if key.IsNull() {
		return
	}
	d.put(0, key)
	for i, column := range w.def.Columns {
		d.put(1+i, env.Row[column])
	}
	d.put(w.width-1, fault)
	d.count([]int32{int32(d.batch.Len() - 1)}, sign)
}

func (d *dimDelta) put(place int, v expr.Value) {
	d.batch.Keys[place] = append(d.batch.Keys[place], d.dim.dictionaries[place].Code(v))
}

// apply rewrites the pages that a change touches, and publishes the result.
func (w *dimWriter) apply(c *change, r *cells.Reducer) error {
	w.previous, w.changedKeys, w.replaced = w.published, nil, false
	if c.empty() {
		return nil
	}
	if c.truncated {
		w.deletes += w.dictionaries[0].Len()
		w.pages, w.repeats, w.mostRows = nil, 0, 0
		w.usage.applied.Store(0)
	}
	w.deletes += c.deletes
	w.pages = slices.Clone(w.pages)
	run := r.Merge(c.runs...)
	w.replaced = c.truncated || run.Len > mostListedKeys
	for key, more := run.Next(0); more && !w.replaced; key, more = run.Next(key + 1) {
		w.changedKeys = append(w.changedKeys, w.dictionaries[0].Current().Value(key))
	}
	for key, more := run.Next(0); more; key, more = run.Next((key>>dimPageBits + 1) << dimPageBits) {
		if err := w.rewrite(int(key>>dimPageBits), &run, r); err != nil {
			return err
		}
	}
	if sweepPays(w.deletes, w.bytes(), w.dictionaries) {
		w.sweep()
	}
	w.publish()
	return nil
}

// rewrite replaces a page by its sum with a run's cells.
func (w *dimWriter) rewrite(number int, run *cells.Run, r *cells.Reducer) error {
	w.pages = append(w.pages, make([]*dimPage, max(0, number+1-len(w.pages)))...)
	old, keys := w.pages[number], w.batch.Keys
	for key, row := range old.all(number, w.width) {
		keys[0] = append(keys[0], key)
		for i := 1; i < w.width; i++ {
			keys[i] = append(keys[i], int64(row[i]))
		}
		w.batch.Amounts(measure.Rows)[len(keys[0])-1] = int64(row[0])
	}
	first := int64(number) << dimPageBits
	for span := range run.Between([]int64{first}, []int64{first + dimPageKeys - 1}) {
		w.batch.Copy(span)
	}
	page, ok := newDimPage(r.Reduce(&w.batch), w.width)
	if !ok {
		return errNegative("dim " + w.name)
	}
	w.pages[number] = page
	before, _ := old.repeats(w.width)
	after, mostRows := page.repeats(w.width)
	w.repeats, w.mostRows = w.repeats+after-before, max(w.mostRows, mostRows)
	w.usage.applied.Add(int64(page.bytes() - old.bytes()))
	return nil
}

// newDimPage unpacks the cells of one page. It fails if a count is negative.
func newDimPage(run cells.Run, width int) (page *dimPage, ok bool) {
	if run.Len == 0 {
		return nil, true
	}
	page = &dimPage{rows: make([]uint32, 0, run.Len*width)}
	for _, segment := range run.Segments {
		for cell := range segment.Len {
			count := segment.Amount(measure.Rows, cell)
			if count < 0 {
				return nil, false
			}
			page.rows = append(page.rows, uint32(count))
			for i := 1; i < width; i++ {
				page.rows = append(page.rows, uint32(segment.Keys[i].At(cell)))
			}
			page.starts[1+segment.Keys[0].At(cell)&(dimPageKeys-1)] += uint32(width)
		}
	}
	for i := range dimPageKeys {
		page.starts[i+1] += page.starts[i]
	}
	return page, true
}

func (p *dimPage) bytes() int {
	if p == nil {
		return 0
	}
	return int(unsafe.Sizeof(*p)) + len(p.rows)*int(unsafe.Sizeof(p.rows[0]))
}

func (w *dimWriter) publish() {
	published := w.dim
	published.values = currentOf(w.dictionaries)
	w.published = &published
}

// bytes may be called from any goroutine.
func (w *dimWriter) bytes() int { return w.usage.bytes() + bytesOf(w.dictionaries) }
