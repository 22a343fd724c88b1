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

// The standard deviations of what is drawn. Those that add to a rating are in stars.
const (
	qualitySpread    = 0.4
	moodSpread       = 0.5 // of a film's first mood; later ones matter less
	tasteSpread      = 0.6
	kindnessSpread   = 0.35
	noise            = 0.7
	popularitySpread = 0.7 // of its logarithm
	activitySpread   = 0.6 // likewise
)

const (
	typicalStars = 3.0
	// typicalShare of the films is rated by a typical user.
	typicalShare = 0.22
	// People watch what they expect to like. For each star of liking, the logarithm of their chance of watching
	// a film rises by this much. A genre shows on the poster, so it counts for more than a mood.
	genreAppeal, moodAppeal = 1.8, 0.4
)

const (
	firstYear, years = 1960, 60
	// A user starts within three years of September 2020, and rates a film about once a day.
	firstSecond, startingSeconds = 1.6e9, 1e8
	meanGapSeconds               = 1e5
)

var adjectives = strings.Fields(`Amber Borrowed Copper Distant Eleventh Folded Glass Hollow Inland Jade Kindled Lunar
	Marble Northbound Olive Paper Quiet Rusted Salted Tin Unlit Velvet Wooden Yellow Zinc`)

var genres = []struct{ name, nouns string }{
	{name: "Action", nouns: "Convoy Ambush"},
	{name: "Comedy", nouns: "Picnic Trombone"},
	{name: "Drama", nouns: "Orchard Ledger"},
	{name: "Fantasy", nouns: "Griffin Amulet"},
	{name: "Horror", nouns: "Cellar Scarecrow"},
	{name: "Mystery", nouns: "Alibi Cipher"},
	{name: "Romance", nouns: "Waltz Postcard"},
	{name: "Sci-Fi", nouns: "Orbit Android"},
}

// traits are how much of each genre and mood a film has, or how much a user likes them.
type traits struct{ genres, moods []float32 }

func newTraits() traits {
	return traits{genres: make([]float32, len(genres)), moods: make([]float32, moods)}
}

type film struct {
	traits
	title, genreNames   string
	quality, popularity float64
}

func films() []film {
	var all []film
	stream := random.New(0)
	for genre := range genres {
		for _, noun := range strings.Fields(genres[genre].nouns) {
			for _, adjective := range adjectives {
				all = append(all, newFilm(stream, adjective+" "+noun, genre))
			}
		}
	}
	return all
}

func newFilm(stream *random.Stream, name string, genre int) film {
	f := film{traits: newTraits(), genreNames: genres[genre].name}
	f.title = fmt.Sprintf("%s (%d)", name, firstYear+stream.IntN(years))
	f.quality = qualitySpread * stream.NormFloat64()
	f.popularity = math.Exp(popularitySpread*stream.NormFloat64() + f.quality)
	for m := range f.moods {
		f.moods[m] = float32(moodSpread * stream.NormFloat64() / math.Sqrt(float64(m+1)))
	}
	f.genres[genre] = 1
	second := stream.IntN(2 * len(genres)) // half the films have none
	if second < len(genres) && second != genre {
		f.genreNames += "|" + genres[second].name
		f.genres[second] = 0.5
	}
	return f
}

// Titles returns the films in the layout of movies.csv.
func Titles() []byte {
	text := []byte("item,title,genres\n")
	for i, f := range films() {
		text = fmt.Appendf(text, "%d,%s,%s\n", i+1, f.title, f.genreNames)
	}
	return text
}

// Ratings returns whole stars from 1 to 5, in the layout of ratings.csv.
func Ratings() []byte {
	text := []byte("user,item,rating,time\n")
	all := films()
	stream := random.New(1)
	for user := 1; user <= users; user++ {
		text = appendUser(text, stream, user, all)
	}
	return text
}

// appendUser makes up a user, and appends their ratings.
func appendUser(text []byte, stream *random.Stream, user int, all []film) []byte {
	taste := newTraits()
	stream.Normal(taste.genres, tasteSpread)
	stream.Normal(taste.moods, tasteSpread)
	kindness := kindnessSpread * stream.NormFloat64()
	share := typicalShare * math.Exp(activitySpread*stream.NormFloat64())
	when := firstSecond + stream.Int64N(startingSeconds)

	appeals := make([]float64, len(all))
	meanAppeal := 0.0
	for i, f := range all {
		appeals[i] = f.popularity * math.Exp(genreAppeal*dot(taste.genres, f.genres)+moodAppeal*dot(taste.moods, f.moods))
		meanAppeal += appeals[i] / float64(len(all))
	}
	for _, i := range stream.Perm(len(all)) {
		if stream.Float64() >= share*appeals[i]/meanAppeal {
			continue
		}
		f := all[i]
		liking := dot(taste.genres, f.genres) + dot(taste.moods, f.moods)
		stars := math.Round(typicalStars + kindness + f.quality + liking + noise*stream.NormFloat64())
		when += int64(stream.ExpFloat64() * meanGapSeconds)
		text = fmt.Appendf(text, "%d,%d,%d,%d\n", user, i+1, int(min(max(stars, 1), 5)), when)
	}
	return text
}

func dot(x, y []float32) float64 {
	sum := 0.0
	for j := range x {
		sum += float64(x[j] * y[j])
	}
	return sum
}
