package input

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cofipipe/cofipipe/stages/internal/matfile"
)

var titleExamples = []example{
	{content: "2 Mis\xe9rables, Les\n1 Up\n", want: "[1 2] [Up Misérables, Les] []"},
	{content: "1::Alpha: Part 2::War|Drama\n", want: "[1] [Alpha: Part 2] [War|Drama]"},
	{
		content: "movieId,title,genres\n1,\"B, The (1996)\",(no genres listed)\n2,C,War\n",
		want:    "[1 2] [B, The (1996) C] [ War]",
	},
	{content: "1|Up||||0|1" + strings.Repeat("|0", 16) + "|1\n", want: "[1] [Up] [Action|Western]"},
	{content: ",ml_id,title\n0,1,Up\n1,2,Heat\n", want: "[1 2] [Up Heat] []"},
	{content: ",title\n5,Up\n6,Heat\n", want: "[5 6] [Up Heat] []"},
	{content: "Nr,Bezeichnung\n5,Up\n6,Heat\n", want: "[5 6] [Up Heat] []"},
	{content: "item,movie\n5,Up\n", want: "[5] [Up] []"},
	{content: "a,Game\nb,Show\n", want: "[a b] [Game Show] []"},
	{
		content: "id,name,year,category\n1,Up,2009.0,A;B\n2,Heat (1995),1996,\n3,X,,\n",
		want:    "[1 2 3] [Up (2009) Heat (1995) X] [A|B  ]",
	},
	{content: "1,2003,Planet, The\n2,NULL,Up\n3,2004,Isle\n", want: "[1 2 3] [Planet, The (2003) Up Isle (2004)] []"},
	{content: "item,title\n'@a,'=1+1\n", want: "[@a] [=1+1] []"},
	{content: `{"asin":"b","title":"Up","genres":["War","Drama"]}`, want: "[b] [Up] [War|Drama]"},
	{content: ",ml,title\n0,7,Up\n1,9,Heat\n", refusal: "the ids could be in the first column"},
	{content: "id,title,genres\n5,Beta, The,War\n", refusal: "put a title that holds the separator in quotes"},
	{content: "1,2\n3,4\n", refusal: "only numbers"},
}

func TestTitles(t *testing.T) {
	for _, e := range titleExamples {
		titles, err := Titles(t.Context(), text(e.content))
		e.check(t, e.content, func() string { return fmt.Sprint(titles.Items, titles.Names, titles.Genres) }, err)
	}
}

var personExamples = []example{
	{content: "item,rating\n"},
	{content: "Beta, The,4.5\n# seen twice\n50,3\nUp, 2\n", want: "1:Beta, The=4.5 3:50=3 4:Up=2"},
	{content: "Toy Story 3 4\nUp 2\n", want: "1:Toy Story 3=4 2:Up=2"},
	{content: "rating;user;title\n4,5;me;Up\n", want: "2:Up=4.5"},
	{content: "Date,Name,Year,Rating\n2024-01-01,Up,2009,4\n", want: "2:Up=4"},
	{content: "0,50,4\n0,7,1\n", want: "1:50=4 2:7=1"},
	{
		content: "Monsters, Inc.\nToy Story 3\n12 Monkeys\nThe Game\n",
		want:    "1:Monsters, Inc. 2:Toy Story 3 3:12 Monkeys 4:The Game",
	},
	{content: "The Game\nUp\n", want: "1:The Game 2:Up"},
	{content: "50\n7\n", want: "1:50 2:7"},
	{content: "title\nUp\n", want: "2:Up"},
	{content: "sku,quantity\na,2\nb,0\n", want: "2:a"},
	{content: "1,50,4\n2,7,1\n", refusal: "one person"},
	{content: "Up\nHeat,4\n", refusal: "line 1"},
	{content: "Up,4,5\n", refusal: "with a point"},
	{content: "title,foo\nUp,4\n", refusal: "whether foo is the rating"},
}

func TestMyRatings(t *testing.T) {
	for _, e := range personExamples {
		rated, err := MyRatings(t.Context(), text(e.content))
		var spelled []string
		for _, one := range rated {
			if one.NoValue {
				spelled = append(spelled, fmt.Sprintf("%d:%s", one.Line, one.Item))
			} else {
				spelled = append(spelled, fmt.Sprintf("%d:%s=%v", one.Line, one.Item, one.Value))
			}
		}
		e.check(t, e.content, func() string { return strings.Join(spelled, " ") }, err)
	}
	if got := must(MyRatings(t.Context(), text("Apollo 13\n")))[0].Whole; got != "Apollo 13" {
		t.Errorf("the line that could be one title is %q", got)
	}
}

func TestItems(t *testing.T) {
	for _, e := range []example{
		{},
		{content: "Apollo 13\nToy Story 3\n", want: "Apollo 13|Toy Story 3"},
		{content: "item\r\n101.0\r\n\r\n\"Beta, The\"\r\nUp, Again\r\n", want: "101|Beta, The|Up, Again"},
		{content: "rank,item,title,score\n1,7,Up,4.5\n", want: "7"},
	} {
		items, err := Items(t.Context(), text(e.content))
		e.check(t, e.content, func() string { return strings.Join(items, "|") }, err)
	}
}

func TestPairs(t *testing.T) {
	for _, e := range []example{
		{want: "[]"},
		{content: "item,user\nx,b\ny,a\nx,b\n", want: "[{b x 0} {a y 0} {b x 0}]"},
		{content: "nobody,nothing\n1,2\n", want: "[{nobody nothing 0} {1 2 0}]"},
		{content: "u,x\nv,y\n", want: "[{u x 0} {v y 0}]"},
		{content: "2\t7\t3\t978300760\n1\t9\t\tsoon\n", want: "[{2 7 978300760} {1 9 0}]"},
		{content: "a,x,02/01/1970\n", want: "[{a x 0}]"},
		{content: "a,x,02/01/1970\n", options: Options{DateOrder: "dmy"}, want: "[{a x 86400}]"},
		{content: "user,rank,item,score,rating\n'@a,1,'-x,4,\n", want: "[{@a -x 0}]"},
		{content: "1,2\n,3\n", refusal: "line 2: the user id is empty"},
	} {
		pairs, err := Pairs(t.Context(), text(e.content), e.options)
		e.check(t, e.content, func() string { return fmt.Sprint(pairs) }, err)
	}
}

func TestPredictions(t *testing.T) {
	for _, e := range []example{
		{content: "a,x,3.5\nb,x,3.5\n", want: "a x 3.5; b x 3.5"},
		{content: "uid,iid,r_ui,est\na,x,4,3.5\n", want: "a x 3.5"},
		{content: "user,item,rating,mine\na,x,4,3.5\n", refusal: "cannot tell which column is the prediction"},
		{content: "a,x,3.5\nb,x,NaN\n", refusal: `line 2: the prediction "NaN" is not a number`},
		{content: "a,x,3.5\na,x,2\n", refusal: "give each pair once"},
	} {
		predicted, err := Predictions(t.Context(), text(e.content))
		e.check(t, e.content, func() string { return list(&Data{Table: predicted}) }, err)
	}
}

var featureExamples = []example{
	{content: "item,title,f1,f2\nb,\"B, The\",1,0.5\na,A,0,2\n", want: "&{[b a] 2 [1 0.5 0 2]} <nil>"},
	{content: "f2,f1,title,item\n0.5,True,B,b\n", want: "&{[b] 2 [0.5 1]} <nil>"},
	{content: "1,0.9,0\n2,0.1,1\n", want: "&{[1 2] 2 [0.9 0 0.1 1]} <nil>"},
	{content: "a,True,False\nb,False,True\n", want: "&{[a b] 2 [1 0 0 1]} <nil>"},
	{content: ",code,war\n0,1,0.8\n1,2,0.1\n", want: "&{[1 2] 1 [0.8 0.1]} <nil>"},
	{content: ",android,war\n7,0.5,0.8\n", want: "&{[7] 2 [0.5 0.8]} <nil>"},
	{content: "item,game,student\n1,0.5,0.8\n", want: "&{[1] 2 [0.5 0.8]} <nil>"},
	{content: "code,game,war\n1,0.5,0.8\n", want: "&{[1] 2 [0.5 0.8]} <nil>"},
	{content: "item,title,offset,f1\n'=a,1917,9,0.5\n", want: "&{[=a] 1 [0.5]} <nil>"},
	{content: "item,title,popularity,f1\na,,9,0.5\n", want: "&{[a] 1 [0.5]} <nil>"},
	{content: "item,popularity,war\na,9,0.5\n", want: "&{[a] 2 [9 0.5]} <nil>"},
	{content: "user,offset,f1\na,9,0.5\n", want: "<nil> &{[a] 1 [0.5]}"},
	{
		content: mat(matfile.Numbers("X", 2, 2, []float32{1, 2, 3, 4}), matfile.Text("item_ids", []string{"007", "é"})),
		want:    "&{[007 é] 2 [1 2 3 4]} <nil>",
	},
	{content: ",ml,war\n0,7,0.8\n1,9,0.1\n", refusal: "the ids could be in the first column"},
	{content: "1,0.9,0\n1,0.1,1\n", refusal: "twice"},
	{content: "1,0.9,0\n2,0.1,\n3,1,1\n", refusal: "line 2: column 3"},
}

func TestFactors(t *testing.T) {
	for _, e := range featureExamples {
		f, err := Factors(t.Context(), text(e.content))
		e.check(t, e.content, func() string { return fmt.Sprint(f.Items, f.Users) }, err)
	}
}
