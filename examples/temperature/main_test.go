package main

func Example() {
	check("4.5", "7.4")
	check("9", "5")
	check("5", "offline")
	// Output:
	// door 4.5, back 7.4: PASS, score 0.20
	// door 9, back 5: FAIL, score 0.00
	//   door: 9 °C is outside 2 to 8 °C
	//   store: the store is out of range
	// door 5, back offline: UNKNOWN
}
