// Package sample generates the built-in ratings. They are synthetic: the films, their titles and
// the people who rate them are all made up, from a fixed seed.
package sample

import (
	"fmt"
	"math"
	"strings"

	"github.com/cofipipe/cofipipe/stages/internal/random"
)

const (
	users = 600
	moods = 24 // dimensions of taste that the genres do not explain
)

var (
	adjectives = strings.Fields(`Amber Borrowed Copper Distant Eleventh Folded Glass Hollow Inland Jade Kindled Lunar
		Marble Northbound Olive Paper Quiet Rusted Salted Tin Unlit Velvet Wooden Yellow Zinc`)
	genres = []struct{ name, nouns string }{
		{"Action", "Convoy Ambush"}, {"Comedy", "Picnic Trombone"}, {"Drama", "Orchard Ledger"}, {"Fantasy", "Griffin Amulet"},
		{"Horror", "Cellar Scarecrow"}, {"Mystery", "Alibi Cipher"}, {"Romance", "Waltz Postcard"}, {"Sci-Fi", "Orbit Android"},
	}
)

type film struct {
	title, genres       string
	traits              []float32
	quality, popularity float64
}

func films() (all []film) {
	stream := random.New(0)
	for g, genre := range genres {
		for _, noun := range strings.Fields(genre.nouns) {
			for _, adjective := range adjectives {
				f := film{title: fmt.Sprintf("%s %s (%d)", adjective, noun, 1960+stream.IntN(60)), genres: genre.name,
					traits: make([]float32, len(genres)+moods), quality: 0.4 * stream.NormFloat64()}
				f.popularity = 0.12 * math.Exp(0.9*stream.NormFloat64()+f.quality)
				for m := range moods {
					f.traits[len(genres)+m] = float32(0.4 * stream.NormFloat64() / math.Sqrt(float64(m+1)))
				}
				f.traits[g] = 1
				if second := stream.IntN(2 * len(genres)); second < len(genres) && second != g {
					f.genres, f.traits[second] = f.genres+"|"+genres[second].name, 0.5
				}
				all = append(all, f)
			}
		}
	}
	return all
}

// Titles returns the films in the layout of movies.csv.
func Titles() []byte {
	text := []byte("item,title,genres\n")
	for i, f := range films() {
		text = fmt.Appendf(text, "%d,%s,%s\n", i+1, f.title, f.genres)
	}
	return text
}

// Ratings returns whole stars from 1 to 5, in the layout of ratings.csv.
func Ratings() []byte {
	text, all, stream := []byte("user,item,rating,time\n"), films(), random.New(1)
	taste := make([]float32, len(genres)+moods)
	for user := range users {
		stream.Normal(taste, 0.5)
		kindness, activity, when := 0.35*stream.NormFloat64(), math.Exp(0.6*stream.NormFloat64()), 1.6e9+stream.Int64N(1e8)
		for _, i := range stream.Perm(len(all)) {
			liking := 0.0
			for t, trait := range all[i].traits {
				liking += float64(trait * taste[t])
			}
			if stream.Float64() < activity*all[i].popularity*math.Exp(liking/2) { // people watch what they expect to like
				stars := math.Round(3.3 + kindness + all[i].quality + liking + 0.7*stream.NormFloat64())
				when += int64(stream.ExpFloat64() * 1e5)
				text = fmt.Appendf(text, "%d,%d,%d,%d\n", user+1, i+1, int(min(max(stars, 1), 5)), when)
			}
		}
	}
	return text
}
