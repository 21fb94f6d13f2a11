package main

func Example() {
	check("It is broken; see the photo.")
	check("I changed my mind and lost the receipt.")
	check("It arrived broken, and I lost the receipt.")
	check("It is broken because I dropped it.")
	check("Refund, please.")
	// Output:
	// fault PASS, proof PASS, panel PASS, reviewer SKIP, so PASS
	// fault FAIL, proof FAIL, panel FAIL, reviewer SKIP, so FAIL
	// fault PASS, proof FAIL, panel UNKNOWN, reviewer PASS, so PASS
	// fault PASS, proof UNKNOWN, panel UNKNOWN, reviewer FAIL, so FAIL
	// fault UNKNOWN, proof UNKNOWN, panel UNKNOWN, reviewer UNKNOWN, so UNKNOWN
}
