package input

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/cofipipe/cofipipe/stages/internal/source"
)

func text(content string) *source.File { return source.FromBytes("f", []byte(content)) }

// list spells a table as "user item rating@time; ...".
func list(d *Data) string {
	var rows []string
	m := d.Table.ByUser
	for u, user := range d.Table.Users {
		for at := m.Start[u]; at < m.Start[u+1]; at++ {
			row := fmt.Sprint(user, " ", d.Table.Items[m.Index[at]], " ", m.Value[at])
			if d.Times.Seconds != nil {
				row += fmt.Sprint("@", d.Times.Seconds[at])
			}
			rows = append(rows, row)
		}
	}
	return strings.Join(rows, "; ")
}

type example struct {
	content string
	options Options
	want    string
}

const clean = "1 10 4.5; 2 7 3"

func utf16(content string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content)
	return encoded
}

var readable = map[string]example{
	"tabs":           {content: "2\t7\t3\n1\t10\t4.5", want: clean},
	"colons, CR":     {content: "1::10::4.5\r2::7::3\r", want: clean},
	"spaces":         {content: "  1  10 4.5 \n2 7\t3\n", want: clean},
	"BOM, reordered": {content: "\uFEFFMovie ID,RATING,userId\r\n10,4.5,1\r\n7,3,2\r\n", want: clean},
	"UTF-16":         {content: utf16("user\titem\trating\r\n1\t10\t4.5\r\n2\t7\t3\r\n"), want: clean},
	"Windows-1252":   {content: "Zo\xeb,x,1\n", want: "Zoë x 1"},
	"Excel":          {content: "sep=;\nMy ratings;;\n;;\nuser;item;rating\n1;10;4,5\n\n2;7;3\n;;\n", want: clean},
	"pandas":         {content: ",user,item,rating\n0,1.0,10.0,4.5\n1,2.0,7.0,3.0\n", want: clean},
	"pandas unnamed": {content: ",0,1,2\n0,1,10,4.5\n1,2,7,3\n", want: clean},
	"R":              {content: "\"user\" \"item\" \"rating\"\n\"1\" 1 1e+01 4.5\n\"2\" 2 7 3\n", want: clean},
	"NumPy":          {content: "# item user rating\n1.0000e+01 1.0000e+00 4.5000e+00\n7.0000e+00 2.0000e+00 3.0000e+00\n", want: clean},
	"Matrix Market":  {content: "%%MatrixMarket matrix coordinate real general\n2 10 2\n1 10 4.5\n2 7 3\n", want: clean},
	"quoted reviews": {content: "user,text,item,stars\n1,\"a,\n\"\"b\"\"\",10,4.5\n2,5\" disk,7,3\n", want: clean},
	"numbers":        {"4.5,10,1\n3,7,2\n", Options{Columns: "3,2,1"}, clean},
	"names":          {"Note,Wer,Was\n4.5,1,10\n3,2,7\n", Options{Columns: "wer,was,note"}, clean},
	"given header":   {"10,x,1,4.5\n7,y,2,3\n", Options{Columns: "item,-,user,rating"}, clean},
	"one role":       {"user,item,a,b\n1,10,0,4.5\n2,7,0,3\n", Options{Columns: "rating=b"}, clean},
	"missing":        {"1,10,4.5\n2,7,3\n3,3,0\n4,4,\n", Options{Missing: "0"}, clean},
	"ids":            {content: "007,x,1\n7,x,0\n034545104X,x,-10\n9007199254740993,x,0.5\n2000000000,x,2\n", want: "7 x 0; 007 x 1; 034545104X x -10; 2000000000 x 2; 9007199254740993 x 0.5"},
	"newest":         {content: "a,x,1,200\na,x,5,100\n", want: "a x 1@200"},
	"last":           {content: "a,x,1\na,x,5\n", want: "a x 5"},
	"times":          {content: "a,x,1,2001-09-09T01:46:40Z\nb,x,2,1000000000123\nc,x,3,1970-01-02\n", want: "a x 1@1000000000; b x 2@1000000000; c x 3@86400"},
	"matrix":         {"5,0\n0,0\n1,2\n", Options{Rows: "items"}, "1 1 5; 1 3 1; 2 3 2"},
	"blank row":      {"5,\n,\n0,2\n", Options{Rows: "users", Missing: "NA"}, "1 1 5; 3 1 0; 3 2 2"},
	"pivot":          {"userId,7,10\n1,,4.5\n2,3,\n", Options{Rows: "users"}, clean},
	"R matrix":       {"a b\nx 1 NA\ny NA 2\n", Options{Rows: "items"}, "a x 1; b y 2"},
	"mask":           {content: "# name: Y\n# type: matrix\n# rows: 1\n# columns: 3\n 0 4 5\n# name: R\n# type: bool matrix\n# ndims: 2\n 1 3\n 1\n 0\n 1\n", want: "1 1 0; 3 1 5"},
}

func TestReadableFiles(t *testing.T) {
	for name, e := range readable {
		if d, err := Ratings(t.Context(), text(e.content), e.options); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := list(d); got != e.want {
			t.Errorf("%s: got %q, want %q", name, got, e.want)
		}
	}
}

func lines(n int, line func(i int) string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(line(i) + "\n")
	}
	return all.String()
}

func wantBad(t *testing.T, name string, err error, part string) {
	t.Helper()
	if !errors.Is(err, source.ErrBad) || !strings.Contains(err.Error(), part) {
		t.Errorf("%s: got %v, want bad input with %q", name, err, part)
	}
}

func TestRefusedFiles(t *testing.T) {
	many := lines(50000, func(i int) string { return fmt.Sprintf("%d,%d,%d", i/50+1, i, i%5) })
	for name, e := range map[string]example{
		"empty":          {want: "no ratings"},
		"empty rating":   {content: many + "1,2,\n", want: `f: line 50001: the rating is missing ("")`},
		"NaN":            {content: many + "1,2,NaN\n", want: `line 50001: the rating is missing ("NaN")`},
		"huge":           {content: many + "1,2,1e200\n", want: `line 50001: the rating "1e200"`},
		"bad first row":  {content: "a,x,five\nb,y,3\n", want: "five"},
		"timestamps":     {content: "1,2,978300760,4\n", want: "--columns"},
		"wide":           {content: "5,0,3,1,0\n0,4,2,0,1\n", want: "--rows"},
		"index":          {content: "0,11,20,4\n1,12,30,5\n", want: "--columns"},
		"other order":    {content: lines(60, func(i int) string { return fmt.Sprintf("u%d,%d,%d", i, i%5+1, i+1) }), want: "looks like ratings"},
		"split decimal":  {content: "user,item,rating\n5,2,3\n5,3,3,5\n6,3,3\n", want: "line 3"},
		"thousands":      {content: "a;x;1,234\n", want: "thousands"},
		"lost id":        {content: many + "NA,2,3\n", want: "line 50001: the user id is missing"},
		"totals":         {content: "1,2,3\nTotal,2,3\n", want: "totals"},
		"open quote":     {content: "1,2,3\n\"1,3,3\n1,4,3\n", want: "line 2: a quote"},
		"long line":      {content: "1,2,3\n" + strings.Repeat("x", 9<<20), want: "line 2: longer than"},
		"long id":        {content: strings.Repeat("x", 2000) + ",2,3\n", want: "limit of 1024"},
		"binary":         {content: "abc\x00\x01", want: "neither text"},
		"zeros and gaps": {"5,0,\n,1,2\n", Options{Rows: "items"}, "--missing"},
	} {
		_, err := Ratings(t.Context(), text(e.content), e.options)
		wantBad(t, name, err, e.want)
	}
}

func TestUnreadableTimeIsKeptForLater(t *testing.T) {
	d, err := Ratings(t.Context(), text("a,x,1,2020-01-02\nb,x,2,01/02/2020\n"), Options{})
	if err != nil || d.Times.Seconds != nil || !strings.Contains(d.Times.Problem, `f: line 2: the time "01/02/2020" could`) {
		t.Fatalf("got %+v, %v", d, err)
	}
}

func TestWrongFlags(t *testing.T) {
	for _, o := range []Options{{Columns: "1"}, {Columns: "0,1,2"}, {Columns: "1,1,2"}, {Columns: "who=1"}, {Feedback: "x"}, {Rows: "x"}} {
		if err := o.Check(); err == nil || errors.Is(err, source.ErrBad) {
			t.Errorf("%+v: got %v, want a usage error", o, err)
		}
	}
}

// Many chunks, with line ends inside quotes and duplicates, against a map.
func TestLargeShuffledFile(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var users, items []string
	var values []float32
	var seconds []uint32
	winners := map[[2]string]int{}
	content := "user,note,item,rating,time\r\n" + lines(30000, func(i int) string {
		pair := [2]string{fmt.Sprint(random.IntN(300) * 50000), fmt.Sprint(random.IntN(random.IntN(9000) + 1))}
		users, items = append(users, pair[0]), append(items, pair[1])
		values, seconds = append(values, float32(i)), append(seconds, 1e9+random.Uint32N(3))
		if old, seen := winners[pair]; !seen || seconds[i] >= seconds[old] {
			winners[pair] = i
		}
		return fmt.Sprintf("%s,\"a\r\nb\",%s,%d,%d\r", pair[0], pair[1], i, seconds[i])
	})
	d, err := Ratings(t.Context(), text(content), Options{})
	if err != nil || d.Table.Len() != len(winners) || d.Duplicates != len(users)-len(winners) {
		t.Fatalf("got %+v, %v", d, err)
	}
	checkCanonical(t, d)
	for u, user := range d.Table.Users {
		index, value := d.Table.ByUser.Row(u)
		for i, item := range index {
			if want := winners[[2]string{user, d.Table.Items[item]}]; value[i] != float32(want) {
				t.Fatalf("user %s: row %g won, want %d", user, value[i], want)
			}
		}
	}
	built, err := Build(users, items, values, seconds)
	if err != nil || !reflect.DeepEqual(built.Table, d.Table) || !reflect.DeepEqual(built.Times, d.Times) {
		t.Errorf("Build gives another table, or %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Ratings(ctx, text(content), Options{}); err != context.Canceled {
		t.Errorf("after cancelling: %v", err)
	}
}

func TestOtherTables(t *testing.T) {
	readers := map[string]func(*source.File) (any, error){
		"titles": func(s *source.File) (any, error) { return Titles(t.Context(), s) },
		"mine": func(s *source.File) (any, error) {
			rated, err := MyRatings(t.Context(), s)
			var short [][]any
			for _, one := range rated {
				short = append(short, []any{one.Item, one.Value, one.Line})
			}
			return strings.NewReplacer("[[", "[{", "]]", "}]", "] [", "} {").Replace(fmt.Sprint(short)), err
		},
		"pairs": func(s *source.File) (any, error) { return Pairs(t.Context(), s, Options{}) },
		"factors": func(s *source.File) (any, error) {
			f, err := Factors(t.Context(), s)
			if err != nil {
				return nil, err
			}
			return f.Items, nil
		},
	}
	for _, c := range [][3]string{
		{"titles", "2 Mis\xe9rables, Les\n1 Up\n", "&{[1 2] [Up Misérables, Les] []}"},
		{"titles", "1::Alpha: Part 2::War|Drama\n", "&{[1] [Alpha: Part 2] [War|Drama]}"},
		{"titles", "movieId,title,genres\n1,\"Beta, The (1996)\",(no genres listed)\n2,C,War\n", "&{[1 2] [Beta, The (1996) C] [ War]}"},
		{"titles", "1|Up||||0|1" + strings.Repeat("|0", 16) + "|1\n", "&{[1] [Up] [Action|Western]}"},
		{"mine", "item,rating\n", "[]"},
		{"mine", "Beta, The,4.5\n50,3\nUp, 2\n", "[{Beta, The 4.5 1} {50 3 2} {Up 2 3}]"},
		{"mine", "Toy Story 3 4\nUp 2\n", "[{Toy Story 3 4 1} {Up 2 2}]"},
		{"mine", "rating;user;title\n4,5;me;Up\n", "[{Up 4.5 2}]"},
		{"mine", "0,50,4\n0,7,1\n", "[{50 4 1} {7 1 2}]"},
		{"mine", "1,50,4\n2,7,1\n", "one person"},
		{"mine", "Up\nHeat,4\n", "line 1"},
		{"pairs", "item,user\nx,b\ny,a\nx,b\n", "[{b x 0} {a y 0} {b x 0}]"},
		{"pairs", "2\t7\t3\t978300760\n1\t9\t\tsoon\n", "[{2 7 978300760} {1 9 0}]"},
		{"factors", "item,title,f1,f2\nb,\"B, The\",1,0.5\na,A,0,2\n", "&{[b a] 2 [1 0.5 0 2]}"},
		{"factors", "f2,f1,title,item\n0.5,True,B,b\n", "&{[b] 2 [0.5 1]}"},
		{"factors", "1,0.9,0\n2,0.1,1\n", "&{[1 2] 2 [0.9 0 0.1 1]}"},
		{"factors", "1,0.9,0\n1,0.1,1\n", "twice"},
	} {
		if got, err := readers[c[0]](text(c[1])); err != nil {
			wantBad(t, c[1], err, c[2])
		} else if fmt.Sprint(got) != c[2] {
			t.Errorf("%s of %q: got %v, want %s", c[0], c[1], got, c[2])
		}
	}
}
