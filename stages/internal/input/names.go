package input

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// A role is what a column holds.
type role int

const (
	// The first four are also the order of columns that have no names, and of --columns.
	userRole role = iota
	itemRole
	ratingRole
	timeRole

	countRole     // plays, quantity or hours: how much, and not how well
	itemTitleRole // the item's title in a list of ratings, where "name" could be the user's
	keyRole       // the id in a table with a row for each item
	ownerRole     // the id in a table with a row for each item, or for each user
	titleRole
	genresRole
	yearRole
	reviewRole // the text of a review
	otherRole  // a number that is known to be no rating

	roleCount
)

var roleWords = [roleCount]string{
	userRole: "user", itemRole: "item", ratingRole: "rating", timeRole: "time", countRole: "count",
	itemTitleRole: "title", keyRole: "item", ownerRole: "id", titleRole: "title", genresRole: "genres", yearRole: "year",
}

func (r role) String() string { return roleWords[r] }

// Pieces of the usual names, which are matched in lower case and without punctuation.
const (
	userWords = `(user|usr|customer|cust|client|reviewer|rater|critic|member|reader|viewer|visitor|person|profile|` +
		`account|student)s?`
	rarerUserWords = `(consumer|buyer|shopper|player|listener|guest|subscriber|respondent|participant|learner)s?`
	itemWords      = `(item|movie|film|product|prod|book|anime|game|app|song|track|artist|album|joke|business|recipe|` +
		`beer|place|hotel|restaurant|article|show|video|course|content)s?`
	rarerItemWords = `(stock|page|post|news|podcast|episode|wine|venue|location|poi|listing|manga|series|work|variant)`
	idWords        = `(ids?|idx|index|no|nr|num|number|key|code)`
	deeds          = `(play|listen|view|click|purchase|visit|watch|order|download|interaction|checkin)`

	userIDs    = userWords + idWords + `|uid`
	itemIDs    = itemWords + idWords + `|iid|mid|isbn|asin|sku`
	itemTitles = `(` + itemWords + `)?title|` + itemWords + `name`

	// These are ratings only where nothing else could be.
	vagueRatings = `rate|value|grade|vote|prediction`
)

// usualNames holds the names of each role's column, in ranks. A name of an earlier rank beats a later one.
var usualNames = [roleCount][]string{
	userRole: {
		userIDs,
		userWords + `|u`,
		userWords + `name`,
		rarerUserWords + `(` + idWords + `|name)?`,
		`session(id)?`,
	},
	itemRole: {
		itemIDs,
		itemWords + `|i|parentasin`,
		itemTitles,
		rarerItemWords + idWords + `|isbn1[03]|ean|upc|gtin`,
	},
	ratingRole: {
		`(my|your)(rating|score|stars)`,
		`rating|(user|star|review)(rating|score)|stars?|score`,
		`ratings|(` + itemWords + `|overall)(rating|score)|ratingvalue|(review)?overall|r`,
		vagueRatings,
	},
	timeRole: {
		`(unix|rating|review)?timestamp|unix(review)?time|epoch|ts|tstamp`,
		`(rating|review)?date(time)?|daterated|(rated|created)(at|on)?`,
		`(rating|review)?time|t`,
		`(invoice|order|purchase|transaction|event|visit|click)(date(time)?|time(stamp)?)|` +
			`(ordered|purchased|viewed|watched|played|clicked|updated)(at|on)|timestampms|tdat`,
	},
	countRole: {
		`(` + deeds + `s?)?(count|cnt)|(num|n|total)?` + deeds + `s|listenings|quantity|qty|units|freq(uency)?`,
		`(hours|minutes|seconds|ms)(played|watched|viewed)?|(play|watch|listen|dwell)(ing)?time(forever)?|duration`,
		`weight|amount|confidence|strength|clicked|purchased|bought|played|watched|viewed`,
	},
	itemTitleRole: {itemTitles, `description`},
	keyRole:       {itemIDs, `id`, itemWords + `|i|parentasin`},
	ownerRole:     {itemIDs + `|` + userIDs, `id`, itemWords + `|` + userWords + `|i|u|parentasin`, userWords + `name`},
	titleRole:     {`(` + itemWords + `)?titles?`, `(` + itemWords + `)?name`, itemWords},
	genresRole:    {`genres?`, `(` + itemWords + `)?(category|categories|genres?)`},
	yearRole:      {`(release|publication|original|start)?year|yearof(release|publication)|originalpublicationyear`},
	reviewRole:    {`(review)?(text|body)|review|comments?`},
	otherRole: {
		`.*(price|cost|revenue|discount)|total|sales|tax|year|month|day|week(day)?|hour|age|zip|postcode|` +
			`lat(itude)?|lo?ng|lon(gitude)?|rank|position|row|id|invoice|order`,
		`(order|invoice|transaction|review|rating|event|session|row|line|basket|cart|store|shop|category|brand|seller|` +
			`zip|postal|country)` + idWords,
	},
}

// lazyPattern compiles an expression when it is first needed, so that a command which reads no file starts sooner.
func lazyPattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// namePatterns are the usualNames as patterns.
var namePatterns = func() (patterns [roleCount][]func() *regexp.Regexp) {
	for r, ranks := range usualNames {
		for _, names := range ranks {
			patterns[r] = append(patterns[r], lazyPattern(`^(?:`+names+`)$`))
		}
	}
	return patterns
}()

// plainName drops case, punctuation and a type such as ":token" from a column's name.
func plainName(name string) string {
	at := strings.LastIndexByte(name, ':')
	if at > 0 {
		name = name[:at]
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// rank returns the rank of a name among the role's usual names, or absent.
func (r role) rank(name string) int {
	plain := plainName(name)
	if plain == "" || plain[0] <= '9' {
		return absent
	}
	for rank, pattern := range namePatterns[r] {
		if pattern().MatchString(plain) {
			return rank
		}
	}
	return absent
}

// isNamed reports whether name is a usual one for the role.
func (r role) isNamed(name string) bool { return r.rank(name) != absent }

// in returns the columns that have the best name for the role.
func (r role) in(names []string) []int {
	var columns []int
	best := len(usualNames[r])
	for column, name := range names {
		rank := r.rank(name)
		if rank == absent || rank > best {
			continue
		}
		if rank < best {
			best = rank
			columns = nil
		}
		columns = append(columns, column)
	}
	return columns
}

// isVagueRating reports whether a name, such as "value", is a rating's only for want of a better one.
func isVagueRating(name string) bool { return ratingRole.rank(name) == len(usualNames[ratingRole])-1 }

// isIndexName reports whether a name is what pandas and R give a column that only numbers the rows.
func isIndexName(name string) bool {
	plain := plainName(name)
	return name == "" || plain == "index" || strings.HasPrefix(plain, "unnamed")
}

var idSuffix = lazyPattern(`(?i:(^|[^a-z])(id|code|key|no|nr|number))$|[a-z](Id|ID|Code|Key|No)$`)

// endsAsID reports whether a name is that of some id, as ml_id and ShopCode are, and android is not.
func endsAsID(name string) bool { return idSuffix().MatchString(name) }
