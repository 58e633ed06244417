package allocator

// hashText is FNV-1a.
func hashText(text string) uint64 {
	hash := uint64(14695981039346656037)
	for i := range len(text) {
		hash = (hash ^ uint64(text[i])) * 1099511628211
	}
	return hash
}

func hashOf(words ...uint64) uint64 {
	hash := uint64(len(words))
	for _, word := range words {
		hash = scramble(hash ^ word)
	}
	return hash
}

// scramble is the finalizer of SplitMix64.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
