package main

func Example() {
	main()
	// Output:
	// only 2 fit in rack b; worker-2 meets [2 nodes CardInsufficientMemory(b1,b2)]
	// worker-0 runs on b1
	// worker-1 runs on b2
	// evict worker-0
	// evict worker-1
	// urgent runs on b1
}
