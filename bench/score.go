package main

import (
	"log"
	"math"
	"slices"
	"strconv"
	"strings"
)

// predictionsFile is where a peer writes its predictions, one a line.
const predictionsFile = "predictions"

// ratingField is the place of the rating in a line of u.data, and of the prediction in cofipipe's CSV.
const ratingField = 2

// rmse scores predictions, for us and all peers. It clips the predictions to the range of the test file.
func rmse(predictions []float64, testFile string) float64 {
	truth := readColumn(testFile, "\t", ratingField)
	if len(truth) != len(predictions) {
		log.Fatalf("%d predictions for the %d rows of %s", len(predictions), len(truth), testFile)
	}
	low, high := slices.Min(truth), slices.Max(truth)
	squares := 0.0
	for j, prediction := range predictions {
		residual := min(max(prediction, low), high) - truth[j]
		squares += residual * residual
	}
	return math.Sqrt(squares / float64(len(truth)))
}

func (s sample) withRMSE(score float64) sample {
	s.metric = "RMSE"
	s.score = score
	return s
}

// withOurRMSE adds the score of the latest run.
func (s sample) withOurRMSE(testFile string) sample {
	run(ours("predict", "--pairs", testFile))
	return s.withRMSE(rmse(readColumn(path(outputFile), ",", ratingField), testFile))
}

// withPeerRMSE adds the score of the predictions that a peer wrote last.
func (s sample) withPeerRMSE(testFile string) sample {
	return s.withRMSE(rmse(readColumn(path(predictionsFile), " ", 0), testFile))
}

// listLength is the N of every list that is scored.
const listLength = 20

func (s sample) withNDCG(score float64) sample {
	s.metric = "NDCG@" + strconv.Itoa(listLength)
	s.score = score
	return s
}

// ndcg scores lists, which are rows of CSV that start with a user, a place and an item, best first.
// Every test row is a hit.
func ndcg(listsFile, testFile string) float64 {
	lists := itemsByUser(listsFile, ",", 2)
	hits := itemsByUser(testFile, "\t", 1)
	total := 0.0
	for user, wanted := range hits {
		var gain, perfectGain float64
		for place := range listLength {
			discount := 1 / math.Log2(float64(place+2))
			if place < len(lists[user]) && slices.Contains(wanted, lists[user][place]) {
				gain += discount
			}
			if place < len(wanted) {
				perfectGain += discount
			}
		}
		total += gain / perfectGain
	}
	return total / float64(len(hits))
}

// itemsByUser reads the lines that start with a whole number, which a header does not.
func itemsByUser(file, separator string, itemField int) map[int][]int {
	byUser := map[int][]int{}
	eachLine(file, func(line string) {
		fields := strings.Split(line, separator)
		if user, err := strconv.Atoi(fields[0]); err == nil {
			byUser[user] = append(byUser[user], must(strconv.Atoi(fields[itemField])))
		}
	})
	return byUser
}
