// Package hash has the engine's hashes, which are the same in every process so that answers are too.
package hash

import "encoding/binary"

// Text takes eight bytes at a time.
func Text(text string) uint64 {
	sum := uint64(len(text))
	for ; len(text) >= 8; text = text[8:] {
		sum = Scramble(sum ^ binary.LittleEndian.Uint64([]byte(text[:8])))
	}
	var rest uint64
	for i := range len(text) {
		rest = rest<<8 | uint64(text[i])
	}
	return Scramble(sum ^ rest<<3)
}

// Of depends on the order of the words. A sum of its results stands for a set.
func Of(words ...uint64) uint64 {
	sum := uint64(len(words))
	for _, word := range words {
		sum = Scramble(sum ^ word)
	}
	return sum
}

// Scramble is the finalizer of SplitMix64.
func Scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Bit is 1 for true.
func Bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
