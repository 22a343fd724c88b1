package main

import (
	"fmt"
	"os"
	"strings"
)

// sequence is every command, in an order in which a user might give them. INPUT and PAIRS stand for a set's two
// files, and WORK for the work folder.
var sequence = []string{
	"run all --input INPUT",
	"run all",
	"run evaluate --lambda 20",
	"run export --format mat",
	"resume",
	"sweep --lambda 10,20 --features 10,20",
	"runs",
	"show",
	"compare",
	"report --out WORK/store/report.html",
	"recommend --user 5",
	"recommend --user 5 --explain",
	"recommend --my-ratings WORK/mine.csv",
	"recommend --all",
	"recommend --all --rank-by rating",
	"similar 50",
	"similar --user 5",
	"similar --all",
	"predict --user 5 --item 50",
	"predict --pairs PAIRS",
	"check",
	"merge WORK/store/cofipipe.db --db WORK/store/copy.db",
	"prune 2",
}

// timedSet is a set on which the sequence is timed.
type timedSet struct {
	files   split
	seconds map[string][]float64 // by line of the sequence, for each round
}

// benchEveryCommand times the sequence on the generated set, and on MovieLens 100K if that is there.
func benchEveryCommand() {
	check(os.WriteFile(path("mine.csv"), []byte("1,5\n50,4\n100,2\n200,3\n"), 0o644))
	sets := []timedSet{newTimedSet(trainFile(), testFile())}
	if *data != "" {
		sets = append(sets, newTimedSet(realFile("ml-100k/u.data"), realFile("ml-100k/u1.test")))
	}
	for range *rounds {
		for _, set := range sets {
			set.timeSequence()
		}
	}
	fmt.Print("\n| milliseconds, whole process | generated set | MovieLens 100K |\n| --- | --- | --- |\n")
	withoutFolders := strings.NewReplacer("WORK/store/", "", "WORK/", "")
	for _, line := range sequence {
		fmt.Printf("| `%s` |", withoutFolders.Replace(line))
		for _, set := range sets {
			fmt.Printf(" %.0f |", 1000*median(set.seconds[line]))
		}
		fmt.Println()
	}
}

func newTimedSet(train, test string) timedSet {
	return timedSet{files: split{train: train, test: test}, seconds: map[string][]float64{}}
}

func (set timedSet) timeSequence() {
	emptyStore()
	paths := strings.NewReplacer("INPUT", set.files.train, "PAIRS", set.files.test, "WORK", *work)
	for _, line := range sequence {
		var args []string
		for word := range strings.FieldsSeq(line) { // word by word, because a path may hold spaces
			args = append(args, paths.Replace(word))
		}
		set.seconds[line] = append(set.seconds[line], run(ours(args...)).seconds)
	}
}
