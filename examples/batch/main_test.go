package main

// Research borrows three nodes, and loses them to product. Eval then goes ahead of sweep, which it does not delay, and ablation may not.
func Example() {
	main()
	// Output:
	// 0: pretrain starts on [a1x a1y a2x a2y]
	// 0: sweep starts on [b1x b1y b2x]
	// 10: sweep is reclaimed
	// 10: finetune starts on [b1x b1y]
	// 20: eval starts on [b2x b2y]
	// 40: sweep starts on [b1x b1y b2x]
	// 90: ablation starts on [b1x b1y]
}

// No block has five nodes, so the promise goes to wide, and late may not delay it.
func Example_aJobThatNeverFits() {
	run(map[int][]*job{
		0:  {newJob("research", "long", 4, 200), newJob("research", "short", 2, 30)},
		10: {newJob("research", "huge", 5, 10), newJob("research", "wide", 4, 10), newJob("research", "late", 2, 60)},
	})
	// Output:
	// 0: long starts on [a1x a1y a2x a2y]
	// 0: short starts on [b1x b1y]
	// 30: wide starts on [b1x b1y b2x b2y]
	// 40: late starts on [b1x b1y]
}

// Wide came first, but would only borrow, and so does not keep product from its share.
func Example_aShareComesFirst() {
	run(map[int][]*job{
		0:  {newJob("research", "long", 4, 200), newJob("research", "short", 2, 30)},
		10: {newJob("research", "wide", 4, 10), newJob("product", "serve", 2, 60)},
	})
	// Output:
	// 0: long starts on [a1x a1y a2x a2y]
	// 0: short starts on [b1x b1y]
	// 10: serve starts on [b2x b2y]
	// 70: wide starts on [b1x b1y b2x b2y]
}
