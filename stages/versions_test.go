package stages

// Versions lists the stages' versions, for the tests.
func Versions() (versions []int) {
	for _, s := range (&job{settings: &settings{}}).stages() {
		versions = append(versions, s.Version)
	}
	return versions
}
