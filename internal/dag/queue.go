package dag

// Queue is a heap of nodes with the lowest at index 0. It is written out,
// rather than built on container/heap, because every run uses one and boxing
// its numbers would allocate.
type Queue []int

// Push returns the queue with the node added.
func (q Queue) Push(node int) Queue {
	q = append(q, node)
	for i := len(q) - 1; i > 0 && q[i] < q[(i-1)/2]; i = (i - 1) / 2 {
		q[i], q[(i-1)/2] = q[(i-1)/2], q[i]
	}
	return q
}

// Pop returns the queue without its lowest node.
func (q Queue) Pop() Queue {
	last := len(q) - 1
	q[0] = q[last]
	q = q[:last]
	for i := 0; ; {
		child := 2*i + 1
		if child+1 < last && q[child+1] < q[child] {
			child++
		}
		if child >= last || q[i] <= q[child] {
			return q
		}
		q[i], q[child] = q[child], q[i]
		i = child
	}
}
