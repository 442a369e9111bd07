package setup

import "testing"

func TestStandbyNamesThatMatchStraum(t *testing.T) {
	for setting, matches := range map[string]bool{
		``: false, `a, b`: false, `FIRST 1 (straum2, "a*")`: false, `"straum, b"`: false,
		`*`: true, `ANY 2 (a,*)`: true, `"*"`: true, `a,Straum`: true, `1("straum")`: true,
	} {
		if err := CheckStandbyNames(setting, "straum"); (err != nil) != matches {
			t.Errorf("%s gave %v", setting, err)
		}
	}
}
