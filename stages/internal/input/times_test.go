package input

import (
	"fmt"
	"strings"
	"testing"
)

func TestWaysToWriteATime(t *testing.T) {
	const midnight, afternoon = 1721001600, 1721055845 // 15 July 2024, 00:00 and 15:04:05 UTC
	for want, spellings := range map[uint32][]string{
		midnight: {
			"2024-07-15", "2024/7/15", "20240715", "15.7.2024", "15.07.24", "15 Jul 2024", "15-Jul-24", "15-JUL-2024",
			"July 15, 2024", "7/15/2024", "15/07/2024", "7/15/24 0:00", "15-07-2024", "7/15/2024 12:00 AM",
		},
		afternoon: {
			"1721055845", "1721055845.7", "1721055845123", "1721055845123456", "1721055845123456789",
			"2024-07-15T15:04:05Z", "2024-07-15 15:04:05.250", "2024-07-15 17:04:05+02", "2024-07-15 15:04:05 +00:00",
			"2024-07-15T10:04:05-0500", "2024-07-15 15:04:05 UTC", "7/15/2024 3:04:05 pm", "7/15/2024, 3:04:05\u202fPM",
			"Mon, 15 Jul 2024 15:04:05 GMT",
		},
	} {
		for _, spelled := range spellings {
			d := must(Ratings(t.Context(), text("user\titem\trating\tdate\na\tx\t1\t"+spelled), Options{}))
			if len(d.Times.Seconds) != 1 || d.Times.Seconds[0] != want {
				t.Errorf("%s: got %+v, want %d", spelled, d.Times, want)
			}
		}
	}
}

var timeExamples = map[string]example{
	"newest":      {content: "a,x,1,200\na,x,5,100\nb,x,2,100\n", want: "a x 1@200; b x 2@100"},
	"month first": {content: "a,x,1,01/02/1970\nb,x,2,01/13/1970\n", want: "a x 1@86400; b x 2@1036800"},
	"day first":   {content: "a,x,1,02/01/1970\nb,x,2,13/01/1970\n", want: "a x 1@86400; b x 2@1036800"},
	"flag, day": {
		content: "a,x,1,02/01/1970\n",
		options: Options{DateOrder: "dmy", Feedback: "ratings"},
		want:    "a x 1@86400",
	},
	"flag, month": {
		content: "a,x,1,01/02/1970\n",
		options: Options{DateOrder: "mdy", Feedback: "ratings"},
		want:    "a x 1@86400",
	},
	"file wins": {
		content: "a,x,1,01/02/1970\nb,x,2,01/13/1970\n",
		options: Options{DateOrder: "dmy"},
		want:    "a x 1@86400; b x 2@1036800",
	},
	"known enough": {content: "a,x,5,2024-01-02\na,x,1,2024-01-01\nb,x,2,\n", want: "a x 5; b x 2"},
	"same rating":  {content: "a,x,5,01/02/2024\na,x,5,02/01/2024\nb,x,2,01/01/2024\n", want: "a x 5; b x 2"},

	"unclear duplicate":    {content: "a,x,5,01/02/2024\na,x,1,02/01/2024\n", refusal: "--date-order"},
	"unreadable duplicate": {content: "a,x,5,2024-01-02\na,x,1,soon\n", refusal: `line 2: cannot read the time "soon"`},
}

func TestTimes(t *testing.T) { checkRatings(t, timeExamples) }

func TestTheLastDateCanSettleTheOrder(t *testing.T) {
	file := lines(20000, func(i int) string { return fmt.Sprintf("%d,x,%d,02/01/1970", i, i%5) }) + "z,x,1,13/01/1970\n"
	d := must(Ratings(t.Context(), text(file), Options{}))
	if d.DateOrder != "dmy" || d.Table.Len() != 20001 || d.Times.Seconds[0] != 86400 {
		t.Errorf("the order is %q, and the problem %q", d.DateOrder, d.Times.Problem)
	}
}

func TestTimesInDoubtAreLeftOutWithTheReason(t *testing.T) {
	for content, want := range map[string]string{
		"a,x,1,2020-01-02\nb,x,2,01/02/2020\n": `f: line 2: the time "01/02/2020" could have the day or the month first`,
		"a,x,1,13/01/2020\nb,x,2,01/13/2020\n": `line 2: the time "01/13/2020" has its day and month in the other order`,
		"a,x,1,2020-01-02\nb,x,2,2020-02-30\n": `line 2: cannot read the time "2020-02-30"`,
		"a,x,1,2020-01-02\nb,x,2,1969-12-31\n": `line 2: cannot read the time "1969-12-31"`,
		"a,x,1,45000\nb,x,2,45001\n":           "day numbers",
	} {
		d := must(Ratings(t.Context(), text(content), Options{}))
		if d.Times.Seconds != nil || !strings.Contains(d.Times.Problem, want) {
			t.Errorf("%q: got %+v", content, d.Times)
		}
	}
}
