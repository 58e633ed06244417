package main

func Example() {
	main()
	// Output:
	// team-a/train waits: [2 nodes CardInsufficientMemory(gpu-1,team-a/gpu-1)]
	// team-b/train goes to team-b/gpu-1
	// team-c/train waits: [1 nodes CardInsufficientMemory(gpu-1)]
}
