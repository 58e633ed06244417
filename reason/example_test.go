package reason_test

import (
	"fmt"
	"log"

	"github.com/accelfit/accelfit/reason"
)

func ExampleParseTally() {
	tally, err := reason.ParseTally("3/8 CardInsufficientMemory, 5/8 CardInsufficientCore")
	if err != nil {
		log.Fatal(err)
	}
	for _, code := range tally.Codes() {
		fmt.Println(tally.Cards[code], "of", tally.Total, "cards:", code)
	}
	// Output:
	// 5 of 8 cards: CardInsufficientCore
	// 3 of 8 cards: CardInsufficientMemory
}

func ExampleEvents() {
	short := reason.Tally{Cards: map[reason.Code]int{reason.CardInsufficientMemory: 4}, Total: 4}
	nodes := map[string]reason.Tally{"node-a": short, "node-b": short, "node-c": {Node: reason.NodeInsufficientDevice}}
	for _, event := range reason.Events(nodes, reason.WithNodeCodes) {
		fmt.Println(event)
	}
	fmt.Println(reason.NoneAvailable(len(nodes)))
	// Output:
	// 2 nodes CardInsufficientMemory(node-a,node-b)
	// 1 nodes NodeInsufficientDevice(node-c)
	// no available node, 3 nodes do not meet
}

func ExampleLookup() {
	entry, _ := reason.Lookup(reason.NumaNotFit)
	fmt.Println(entry.Meaning)
	// Output: Enough cards passed, but no single NUMA node has enough of them.
}
