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

const (
	clean      = "1 10 4.5; 2 7 3"
	cleanPairs = "1 10; 2 7"
)

func utf16(content string) string {
	return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content))
}

var textExamples = map[string]example{
	"tabs":           {content: "2\t7\t3\n1\t10\t4.5", want: clean},
	"colons, CR":     {content: "1::10::4.5\r2::7::3\r", want: clean},
	"spaces":         {content: "  1  10 4.5 \n2 7\t3\n", want: clean},
	"BOM, reordered": {content: "\uFEFFMovie ID,RATING,userId\r\n10,4.5,1\r\n7,3,2\r\n", want: clean},
	"UTF-16":         {content: utf16("user\titem\trating\r\n1\t10\t4.5\r\n2\t7\t3\r\n"), want: clean},
	"two encodings":  {content: "Zo\xeb,x,1\nZoë,y,2\n", want: "Zoë x 1; Zoë y 2"},
	"Excel":          {content: "sep=;\nMy ratings;;\n;;\nuser;item;rating\n1;10;4,5\n\n2;7;3\n;;\n", want: clean},
	"pandas":         {content: ",user,item,rating\n0,1.0,10.0,4.5\n1,2.0,7.0,3.0\n", want: clean},
	"pandas unnamed": {content: ",0,1,2\n0,1,10,4.5\n1,2,7,3\n", want: clean},
	"R":              {content: "\"user\" \"item\" \"rating\"\n\"1\" 1 1e+01 4.5\n\"2\" 2 7 3\n", want: clean},
	"NumPy": {
		content: "# item user rating\n1.00e+01 1.00e+00 4.50e+00\n7.00e+00 2.00e+00 3.00e+00\n",
		want:    clean,
	},
	"Matrix Market": {content: "%%MatrixMarket matrix coordinate real general\n2 10 2\n1 10 4.5\n2 7 3\n", want: clean},
	"psql": {
		content: " user | item | stars\n-----+-----+-----\n 1 | 10 | 4.5\n 2 | 7 | 3\n(2 rows)\n",
		want:    clean,
	},
	"MySQL": {
		content: "+----+\n| user | item | stars |\n+----+\n| 1 | 10 | 4.5 |\n| 2 | 7 | 3 |\n+----+\n",
		want:    clean,
	},
	"Markdown": {
		content: "```md\n| user | item | stars |\n|---|:---|---|\n| 1 | 10 | 4.5 |\n| 2 | 7 | 3 |\n```\n",
		want:    clean,
	},
	"header apart":   {content: "item:token user:token rating:float\n10\t1\t4.5\n7\t2\t3\n", want: clean},
	"quoted reviews": {content: "user,text,item,stars\n1,\"a,\n\"\"b\"\"\",10,4.5\n2,5\" disk,7,3\n", want: clean},
	"RFC 4180":       {content: `u,"a\""b",1` + "\n" + `v,"c\""",2`, want: `u a\"b 1; v c\" 2`},
	"backslashes":    {content: `u;"a\"b";1` + "\n" + `"v";"c\"";"2"`, want: `u a"b 1; v c" 2`},
	"guarded ids":    {content: "'@a,'=x,1\n'b,-3,2\n", want: "'b -3 2; @a =x 1"},
	"ids": {
		content: "007,x,1\n7,x,0\n034545104X,x,-10\n9007199254740993,x,0.5\n2000000000,x,2\n",
		want:    "7 x 0; 007 x 1; 034545104X x -10; 2000000000 x 2; 9007199254740993 x 0.5",
	},
	"last duplicate": {content: "a,x,1\na,x,5\n", want: "a x 5"},
	"missing zero":   {content: "1,10,4.5\n2,7,3\n3,3,0\n4,4,\n", options: Options{Missing: "0"}, want: clean},
	"missing word":   {content: "1,10,4.5\n2,7,3\n3,3,not seen\n", options: Options{Missing: "Not seen"}, want: clean},

	"empty":         {refusal: "no ratings"},
	"bad first row": {content: "a,x,five\nb,y,3\n", refusal: "five"},
	"split decimal": {content: "user,item,rating\n5,2,3\n5,3,3,5\n6,3,3\n", refusal: "line 3"},
	"thousands":     {content: "a;x;1,234\n", refusal: "thousands"},
	"totals":        {content: "1,2,3\nTotal,2,4\n", refusal: "totals"},
	"open quote":    {content: "1,2,3\n\"1,3,3\n1,4,3\n", refusal: "line 2: a quote"},
	"long id":       {content: strings.Repeat("x", 2000) + ",2,3\n", refusal: "limit of 1024"},
	"rounded ids":   {content: "1,9.78014E+12,3\n2,9.78014E+12,4\n", refusal: "a spreadsheet has rounded"},
	"binary":        {content: "abc\x00\x01", refusal: "neither text"},
}

func TestText(t *testing.T) { checkRatings(t, textExamples) }

func TestAFaultFarDownHasItsLine(t *testing.T) {
	many := lines(20000, func(i int) string { return fmt.Sprintf("%d,%d,%d", i/50+1, i, i%5) })
	checkRatings(t, map[string]example{
		"empty rating": {content: many + "1,2,\n", refusal: `f: line 20001: the rating is missing ("")`},
		"NaN":          {content: many + "1,2,NaN\n", refusal: `line 20001: the rating is missing ("NaN")`},
		"huge":         {content: many + "1,2,1e200\n", refusal: `line 20001: the rating "1e200"`},
		"lost id":      {content: many + "\nNA,2,3\n", refusal: `line 20002: the user id is missing in "NA,2,3"`},
		"short row":    {content: many + "1,2\n" + many + "x\n", refusal: `line 20001: "1,2" has 2 fields`},
		"first of two": {content: many + "1,\x01,3\n1,2,x\n", refusal: "line 20001: the item id"},
		"long line":    {content: many + strings.Repeat("x", 9<<20), refusal: "line 20001: longer than"},
	})
}

var roleExamples = map[string]example{
	"numbers":      {content: "4.5,10,1\n3,7,2\n", options: Options{Columns: "3,2,1"}, want: clean},
	"names":        {content: "Note,Wer,Was\n4.5,1,10\n3,2,7\n", options: Options{Columns: "wer,was,note"}, want: clean},
	"given header": {content: "10,x,1,4.5\n7,y,2,3\n", options: Options{Columns: "item,-,user,rating"}, want: clean},
	"own words": {
		content: "user,item,rating\n1,10,4.5\n2,7,3\n",
		options: Options{Columns: "item,user,rating"},
		want:    clean,
	},
	"one role": {content: "user,item,a,b\n1,10,0,4.5\n2,7,0,3\n", options: Options{Columns: "rating=b"}, want: clean},
	"ignored": {
		content: "user,item,score,stars\n1,10,0,4.5\n2,7,0,3\n",
		options: Options{Ignore: "score"},
		want:    clean,
	},
	"rarer names": {content: "Consumer_ID,Venue_ID,Overall_Rating,Food_Rating\n1,10,4.5,1\n2,7,3,2\n", want: clean},
	"my score":    {content: "user,item,rating,my_score\n1,10,2.2,4.5\n2,7,3.1,3\n", want: clean},
	"age rating":  {content: "user,item,rating,score\n1,10,PG,4.5\n2,7,R,3\n", want: clean},
	"user first":  {content: "who,movie,rating\n1,10,4.5\n2,7,3\n", want: clean},
	"our lists":   {content: "user,rank,item,title,score,ratings\n1,1,10,,4.5,9\n2,1,7,,3,8\n", want: clean},

	"user not first": {content: "movie,who,rating\n10,1,4.5\n", refusal: "--columns user=who"},
	"order as user":  {content: "order_id,sku,rating\n1,10,4.5\n", refusal: "which column is the user"},
	"unknown names":  {content: "Wer,Was denn,Note\n1,10,4.5\n", refusal: "--columns user=Wer,item=2"},
	"two ratings": {
		content: "user,item,user_rating,rating\n1,10,4,2.2\n",
		refusal: "user_rating (4), rating (2.2); say which, as in --columns rating=user_rating",
	},
	"value or count": {content: "user,item,qty,value\n1,10,4,2.2\n", refusal: "could be the rating"},
	"unknown number": {
		content: "user,item,foo\n1,10,4\n2,7,3\n",
		refusal: "give --columns rating=foo; if a row only says",
	},
	"only a swap": {
		content: "10,1,4\n7,2,3\n",
		options: Options{Columns: "2,1"},
		refusal: "--columns user=2,item=1,rating=3",
	},
	"times third":  {content: "1,2,978300760,4\n", refusal: "--columns"},
	"wide":         {content: "5,0,3,1,0\n0,4,2,0,1\n", refusal: "--rows"},
	"index":        {content: "0,11,20,4\n1,12,30,5\n", refusal: "--columns"},
	"item, rating": {content: "Up,5\nHeat,4\nJaws,4\n", refusal: "the second looks like ratings"},
	"other order": {
		content: lines(60, func(i int) string { return fmt.Sprintf("u%d,%d,%d", i, i%5+1, i+1) }),
		refusal: "looks like ratings",
	},
}

func TestRoles(t *testing.T) { checkRatings(t, roleExamples) }

var (
	asImplicit = Options{Feedback: FeedbackImplicit}
	asRatings  = Options{Feedback: FeedbackRatings}
)

var implicitExamples = map[string]example{
	"two columns":    {content: "1\t10\n2\t7\n1\t10\n", want: cleanPairs},
	"titles":         {content: "1,Toy Story 3\n2,The Thing\n", want: "1 Toy Story 3; 2 The Thing"},
	"earliest time":  {content: "1,10,978300760\n1,10,978300700\n1,10,978300790\n", want: "1 10@978300700"},
	"equal values":   {content: "1,10,5\n2,7,5\n,3,5\n", want: cleanPairs},
	"counts":         {content: "user,item,plays\n1,10,2000000000\n2,7,1\n3,3,0\n4,4,-1\n", want: cleanPairs},
	"thousands":      {content: "user;item;plays\n1;10;1,234,567\n2;7;1\n3;7;0\n", want: cleanPairs},
	"a return":       {content: "user,item,qty,time\n1,10,-1,100\n1,10,2,200\n", want: "1 10@200"},
	"orders":         {content: "order_id,customer_id,sku,price\n5,1,10,9.99\n6,2,7,3\n7,NULL,7,3\n", want: cleanPairs},
	"events":         {content: "visitorid,event,itemid\n1,view,10\n2,buy,7\n", want: cleanPairs},
	"rating wins":    {content: "user,item,plays,stars\n1,10,9,4.5\n2,7,8,3\n", want: clean},
	"count in order": {content: "a,b,plays\n1,10,9\n2,7,8\n", options: Options{Columns: "a,b,plays"}, want: cleanPairs},
	"count as rating": {
		content: "user,item,hours\n1,10,4.5\n2,7,3\n",
		options: Options{Columns: "rating=hours"},
		want:    clean,
	},
	"counts kept":    {content: "user,item,hours\n1,10,4.5\n2,7,3\n", options: asRatings, want: clean},
	"equal kept":     {content: "1,10,5\n2,7,5\n", options: asRatings, want: "1 10 5; 2 7 5"},
	"any rating":     {content: "user,item,rating\n1,10,0\n2,7,8\n", options: asImplicit, want: cleanPairs},
	"yes or no":      {content: "user,item,rating\n1,10,1\n2,7,1\n3,3,0\n", options: asImplicit, want: cleanPairs},
	"unknown number": {content: "user,item,foo\n1,10,4\n2,7,3\n", options: asImplicit, want: cleanPairs},
	"unnamed events": {content: "1,10,view\n2,7,buy\n", options: asImplicit, want: cleanPairs},

	"dislikes":     {content: "user,item,said\n1,10,Dislike\n2,7,4/5\n", refusal: `said holds ratings such as "Dislike"`},
	"no ratings":   {content: "1,10\n2,7\n", options: asRatings, refusal: "has no column of ratings"},
	"only zeros":   {content: "1,10,0\n2,7,0\n", refusal: "every rating is 0"},
	"nothing left": {content: "user,item,qty\n1,10,0\n", refusal: "a count above 0"},
}

func TestDataWithoutRatings(t *testing.T) {
	checkRatings(t, implicitExamples)
	const orders = "user,item,qty\na,x,1\na,x,3\n,x,-1\n,y,1\n,z,1\nb,,1\nb,x,0\nb,y,-2\n"
	d := must(Ratings(t.Context(), text(orders), Options{}))
	got := []int{d.Duplicates, d.NoUser, d.NoItem, d.NotPositive}
	if !reflect.DeepEqual(got, []int{1, 3, 1, 2}) {
		t.Errorf("the duplicates, and the rows without a user, an item and a count are %v", got)
	}
}

func TestMarkersForNoRating(t *testing.T) {
	for _, c := range []struct {
		scale  []float32
		marker string
	}{
		{scale: []float32{-1, 1, 2, 3, 4, 5}, marker: "-1"},
		{scale: []float32{-1, 0, 3, 7, 10}, marker: "-1"},
		{scale: []float32{-9.5, 0.2, 8.8, 99}, marker: "99"},
		{scale: []float32{1, 2, 3, 4, 5, 9}, marker: "9"},
		{scale: []float32{-999, -2, 0, 2}, marker: "-999"},
		{scale: []float32{1, 2, 3, 77}, marker: "77"},
		{scale: []float32{-1, 1}},
		{scale: []float32{-1, 0, 1, 2, 3}},
		{scale: []float32{-2, -1, 1, 2}},
		{scale: []float32{-10, 0, 5, 10}},
		{scale: []float32{1, 3, 5, 7, 9}},
		{scale: []float32{20, 40, 80, 99}},
		{scale: []float32{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 660}},
	} {
		file := "user,item,rating\n" + lines(70, func(i int) string {
			return fmt.Sprint(i, ",x,", c.scale[i%len(c.scale)])
		})
		_, err := Ratings(t.Context(), text(file), Options{})
		refused := err != nil && strings.Contains(err.Error(), "give --missing "+c.marker+" if")
		if c.marker == "" && err != nil || c.marker != "" && !refused {
			t.Errorf("%v: got %v", c.scale, err)
		}
		if _, err := Ratings(t.Context(), text(file), Options{Missing: "none"}); err != nil {
			t.Errorf("%v with --missing none: %v", c.scale, err)
		}
	}
}

func TestSeveralFiles(t *testing.T) {
	for name, c := range map[string]struct {
		files []string
		example
	}{
		"own headers": {
			files: []string{"user,item,rating\n1,10,4.5\n2,7,1\n", "", "user,item,rating\n",
				`{"item":7,"stars":3,"user":2}`},
			example: example{want: clean},
		},
		"dates settled together": {
			files:   []string{"a,x,1,02/01/1970\n", "b,x,2,13/01/1970\n"},
			example: example{want: "a x 1@86400; b x 2@1036800"},
		},
		"times in some": {files: []string{"1,10,4.5\n", "2,7,3,978300760\n"}, example: example{want: clean}},
		"matrices": {
			files:   []string{"user,10\n1,4.5\n", "user,7\n2,3\n"},
			example: example{options: Options{Rows: "users"}, want: clean},
		},
		"bare matrices": {
			files:   []string{"1,2\n", "3,4\n"},
			example: example{options: Options{Rows: "users"}, refusal: "mixed up"},
		},
		"fault in the second": {files: []string{"1,10,4.5\n", "2,7,3\n2,8,x\n"},
			example: example{refusal: "part2: line 2"}},
		"ratings in some": {files: []string{"1,10,4.5\n", "2,7\n"}, example: example{refusal: "has no ratings, but"}},
		"header in the first": {
			files:   []string{"item,user,rating\n10,1,4.5\n", "7,2,3\n"},
			example: example{refusal: "give each file a header"},
		},
	} {
		d, err := Ratings(t.Context(), parts(t, c.files...), c.options)
		c.check(t, name, func() string { return list(d) }, err)
	}
}

func TestRatingsInTheNameOfAPartitionAreNotLost(t *testing.T) {
	_, err := Ratings(t.Context(), source.FromBytes("all/rating=5/part-0", []byte("user,item\n1,10\n")), Options{})
	example{refusal: "name of the folder rating=5"}.check(t, "partition", nil, err)
}

func TestAFewRoundedIDsAreCounted(t *testing.T) {
	file := lines(200, func(i int) string { return fmt.Sprintf("u,i%d,%d", i, i%5) }) + "u,9.78E+12,1\n1E+12,i1,2\n"
	if d := must(Ratings(t.Context(), text(file), Options{})); d.Rounded != 2 {
		t.Errorf("%d ratings have a rounded id", d.Rounded)
	}
}

func TestATitleColumnNamesTheItems(t *testing.T) {
	for content, want := range map[string]string{
		"user,item,stars,title,year,genre\na,2,1,,,\na,1,2,Up,2009,\nb,2,3,Heat,,War\n" +
			"b,1,4,Other,,\n": "&{[1 2] [Up (2009) Heat] [ War]}",
		"user,item,stars,title,text\na,1,2,Broke at once,Never again\n": "<nil>",
		"user,sku,description\na,s,Mug\n":                               "&{[s] [Mug] []}",
	} {
		if got := fmt.Sprint(must(Ratings(t.Context(), text(content), Options{})).Titles); got != want {
			t.Errorf("%q: got %s, want %s", content, got, want)
		}
	}
}

func TestWrongFlags(t *testing.T) {
	for _, o := range []Options{
		{Columns: "1"}, {Columns: "0,1,2"}, {Columns: "1,1,2"}, {Columns: "who=1"}, {Columns: "1,2,3,4,5"},
		{Rows: "x"}, {Rows: "users", Columns: "1,2,3"}, {Feedback: "x"}, {DateOrder: "ymd"},
	} {
		err := o.Check()
		if err == nil || errors.Is(err, source.ErrBad) {
			t.Errorf("%+v: got %v, want a usage error", o, err)
		}
	}
}

func TestAnIDMeansTheSameInAFlag(t *testing.T) {
	for typed, want := range map[string]string{"101.0": "101", "1.2e+01": "12", "007": "007", "1.000": "1.000",
		"'=x": "=x", "": ""} {
		if got := ID(typed); got != want {
			t.Errorf("%q is %q, want %q", typed, got, want)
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
		user := fmt.Sprint(random.IntN(300) * 50000)
		item := fmt.Sprint(random.IntN(random.IntN(9000) + 1))
		users = append(users, user)
		items = append(items, item)
		values = append(values, float32(i))
		seconds = append(seconds, 1e9+random.Uint32N(3))
		old, seen := winners[[2]string{user, item}]
		if !seen || seconds[i] >= seconds[old] {
			winners[[2]string{user, item}] = i
		}
		return fmt.Sprintf("%s,\"a\r\nb\",%s,%d,%d\r", user, item, i, seconds[i])
	})
	d := must(Ratings(t.Context(), text(content), Options{}))
	if d.Table.Len() != len(winners) || d.Duplicates != len(users)-len(winners) {
		t.Fatalf("got %d ratings and %d duplicates", d.Table.Len(), d.Duplicates)
	}
	checkCanonical(t, d)
	for u, user := range d.Table.Users {
		index, value := d.Table.ByUser.Row(u)
		for i, item := range index {
			want := winners[[2]string{user, d.Table.Items[item]}]
			if value[i] != float32(want) {
				t.Fatalf("user %s: row %g won, want %d", user, value[i], want)
			}
		}
	}
	built := must(Build(users, items, values, seconds))
	if !reflect.DeepEqual(built.Table, d.Table) || !reflect.DeepEqual(built.Times, d.Times) {
		t.Error("Build gives another table")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Ratings(ctx, text(content), Options{}); err != context.Canceled {
		t.Errorf("after cancelling: %v", err)
	}
}

func BenchmarkRatings(b *testing.B) {
	const rows = 2_000_000
	for name, format := range map[string]string{
		"tab":    "%d\t%d\t%g\t%d",
		"colons": "%d::%d::%g::%d",
		"text":   "u%d,i%d,%g,%d\r",
		"quoted": `"%d","%d","%g","%d"`,
		"JSON":   `{"user":%d,"item":%d,"rating":%g,"time":%d}`,
	} {
		b.Run(name, func(b *testing.B) {
			file := text(lines(rows, func(i int) string {
				return fmt.Sprintf(format, i/130+1, i*7919%10007, float64(i*i%11)/2, 1_000_000_000+i)
			}))
			for b.Loop() {
				must(Ratings(b.Context(), file, Options{}))
			}
			b.ReportMetric(float64(b.N)*rows/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
