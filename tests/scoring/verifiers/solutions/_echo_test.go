package main

import "fmt"

func main() {
	var n int
	var word string
	fmt.Scan(&n)
	for i := 0; i < n; i++ {
		fmt.Scan(&word)
		if i % 2 == 0 {
			fmt.Println(word)
		}
	}
}
