package main

func Example() {
	main()
	// Output:
	// train runs on node-a-gpu0
	// serve runs on node-b-gpu0
	// tune waits: [2 nodes CardInsufficientMemory(node-a,node-b)]
	// notebook runs on node-a-gpu0
	// train ends
	// tune runs on node-a-gpu0
}
