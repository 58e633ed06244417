package ascend

// Chip describes one kind of Ascend chip.
type Chip struct {
	Kind string
	// WholeMiB is what a whole chip is granted as, and CapacityMiB the most that may be asked.
	WholeMiB, CapacityMiB int64
	// AICores and AICPUs are the budgets of the templates. A budget of 0 is not checked.
	// A card's own Capacity.Cores wins over AICores, since one kind comes with different numbers.
	AICores, AICPUs int64
	// Templates of equal memory are tried in this order, so a later one is granted only by name.
	Templates []Template
	Wiring    Wiring
}

// Template is one size of hard slice.
type Template struct {
	Name                       string
	MemoryMiB, AICores, AICPUs int64
	// ChipCores, unless 0, holds the template to chips with that many AI cores.
	ChipCores int64
}

// Wiring says which chips of a node may serve one container together.
type Wiring uint8

// The wirings.
const (
	// Unwired chips go together freely.
	Unwired Wiring = iota
	// RingsOfFour has chips 0-3 and 4-7 on two HCCS rings. Up to four chips must share one.
	RingsOfFour
	// RingsOfEight binds only a node of 16 chips: up to eight share a ring, and more split evenly.
	// On a smaller node, the rings that its cards state are a preference.
	RingsOfEight
	// Pairs has dies 0-1, 2-3 and so on in modules. A count is 1 or even, and an even one takes whole modules.
	Pairs
)

// Chips returns the built-in chips: Ascend310P, 910A, 910B2, 910B3, 910B4, 910B4-1 and 910C.
func Chips() []Chip {
	quarters := func(chipCores int64) []Template {
		return []Template{{"vir05_1c_16g", 16384, 5, 1, chipCores}, {"vir10_3c_32g", 32768, 10, 3, chipCores}}
	}
	return []Chip{
		{"Ascend310P", 21527, 24576, 8, 7,
			[]Template{{"vir01", 3072, 1, 1, 0}, {"vir02", 6144, 2, 2, 0}, {"vir04", 12288, 4, 4, 0},
				{"vir02_1c", 6144, 2, 1, 0}, {"vir04_3c", 12288, 4, 3, 0}, {"vir04_3c_ndvpp", 12288, 4, 3, 0}, {"vir04_4c_dvpp", 12288, 4, 4, 0}}, Unwired},
		{"Ascend910A", 32768, 32768, 30, 0,
			[]Template{{"vir02", 2184, 2, 1, 0}, {"vir04", 4369, 4, 1, 0}, {"vir08", 8738, 8, 3, 0}, {"vir16", 17476, 16, 7, 0}}, RingsOfFour},
		{"Ascend910B2", 65536, 65536, 24, 6,
			[]Template{{"vir03_1c_8g", 8192, 3, 1, 0}, {"vir06_1c_16g", 16384, 6, 1, 0}, {"vir12_3c_32g", 32768, 12, 3, 0}}, RingsOfEight},
		{"Ascend910B3", 65536, 65536, 20, 6, quarters(0), RingsOfEight},
		{"Ascend910B4", 32768, 32768, 20, 6,
			[]Template{{"vir05_1c_8g", 8192, 5, 1, 0}, {"vir10_3c_16g", 16384, 10, 3, 0},
				{"vir10_3c_16g_nm", 16384, 10, 3, 0}, {"vir10_4c_16g_m", 16384, 10, 4, 0}}, RingsOfEight},
		{"Ascend910B4-1", 65536, 65536, 20, 6, quarters(0), RingsOfEight},
		{"Ascend910C", 65536, 65536, 20, 6,
			append(quarters(20), Template{"vir06_1c_16g", 16384, 6, 1, 24}, Template{"vir12_3c_32g", 32768, 12, 3, 24}), Pairs},
	}
}
