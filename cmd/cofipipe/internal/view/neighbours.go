package view

import (
	"io"

	"github.com/cofipipe/cofipipe/stages/model"
)

// Neighbours lists users for a reader.
func Neighbours(w io.Writer, neighbours []model.Neighbour) {
	table := &Table{Header: []string{"user", "distance", "rows"}}
	for _, n := range neighbours {
		table.add(n.User, rating(n.Score), n.Ratings)
	}
	table.Write(w)
}

// NeighboursCSV lists users with all their digits.
func NeighboursCSV(w io.Writer, neighbours []model.Neighbour) error {
	table := &Table{Header: []string{"rank", "user", "score", "ratings"}}
	for at, n := range neighbours {
		table.add(at+1, n.User, n.Score, n.Ratings)
	}
	return table.writeCSV(w)
}
