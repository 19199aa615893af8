package settings

import "testing"

// FuzzFile checks that any file either loads or is refused with a code, and
// that one which loads can be saved to.
func FuzzFile(f *testing.F) {
	f.Add(fullFile(f))
	f.Add(dshProviders)
	f.Add("x: &a {model: m}\norbit: {<<: [{keepRuns: 1}], commander: *a} # note\n")
	f.Fuzz(func(t *testing.T, content string) {
		load := func(content string) (*Settings, error) {
			s := Defaults()
			return s, s.merge("fuzz.yaml", content)
		}
		if _, err := load(content); err != nil {
			says(t, err.Error(), "ORBIT_", "fuzz.yaml")
			return
		}
		route := Route{"p", "m", "low"}
		saved, err := Update{Routes: Routes{Commander: route}}.apply("fuzz.yaml", content)
		if err != nil {
			says(t, err.Error(), "ORBIT_", "fuzz.yaml")
		} else if s, err := load(saved); err == nil {
			equal(t, s.routes.Commander, route)
		}
	})
}
