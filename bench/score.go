package main

import (
	"log"
	"math"
	"slices"
)

// predictionsFile is where a peer writes its predictions, one a line.
const predictionsFile = "predictions"

// ratingField is the place of the rating in a line of u.data, and of the prediction in cofipipe's CSV.
const ratingField = 2

// rmse is the one scorer, for us and all peers. It clips the predictions to the range of the test file.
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

// withOurRMSE adds the score of the latest run.
func (s sample) withOurRMSE(testFile string) sample {
	run(ours("predict", "--pairs", testFile))
	s.rmse = rmse(readColumn(path(outputFile), ",", ratingField), testFile)
	return s
}

// withPeerRMSE adds the score of the predictions that a peer wrote last.
func (s sample) withPeerRMSE(testFile string) sample {
	s.rmse = rmse(readColumn(path(predictionsFile), " ", 0), testFile)
	return s
}
