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
