package dataset

import "testing"

func TestJSONLines(t *testing.T) {
	const a, b = `{"text":"a"}`, `{"text":"b"}`
	o := Options{}
	runExamples(t, "d.jsonl",
		is("clean", "{\"id\":9007199254740993,\"text\":\"a\",\"x\":1}\r\n\r\n{\"ID\":\"k\",\"Text\":\"b\"}", o, "9007199254740993 "+a, "k "+b),
		is("never coerced", `{"n":"7"}`, with("n:integer"), `{"n":"7"}`),
		is("not objects", "\"a\"\n\"b\"\n", o, a, b),
		is("arrays as rows", "[1]\n[2]\n", with("v:array"), `{"v":[1]}`, `{"v":[2]}`),
		is("not an object, two inputs", "7\n", with("a", "b"), `error: line 1: the row is 7, not an object with the field "a"`),
		is("mistyped", "{\"txet\":\"TODO\"}\n"+b, o,
			`error: line 1: there is no field "text"; the fields are "txet"; did you mean "txet"? (choose with --map text="txet")`, b),
		is("two fit", `{"Text":"a","TEXT":"b"}`, o, `error: line 1: the fields "Text" and "TEXT" both fit "text"; choose with --map text="Text"`),
		is("cut off", a+"\n{\"text\":\"x\n"+b, o, a, `error: line 2: the field "text": this string has no closing quote`, b),
		is("first line cut off", "{\"text\":\n"+b+"\n", o, `error: line 1: the field "text": expected a value, found the end of the text`, b),
		is("paths", `{"m":[{"c":"a"}],"k":{"id":1}}`+"\n"+`{"m[0].c":"b","k":{"id":2}}`,
			Options{Map: map[string]string{"text": "m[0].c"}, ID: "k.id"}, "1 "+a, "2 "+b),
		is("whole row", `{"x":1}`, Options{Inputs: inputs("v:object"), Map: map[string]string{"v": "."}}, `{"v":{"x":1}}`),
		is("no id", a, Options{ID: "key"}, `error: line 1: there is no field "key", which --id names; the fields are "text"`),
		is("mapped, and in no row", a, Options{Inputs: inputs("text", "note?"), Map: map[string]string{"note": "x"}}, a, `fatal: no row has the field "x", which --map names`),
		is("pretty", "{\n  \"text\": \"a\"\n}\n{\n  \"text\": \"b\"\n}\n", o, a, b),
		is("an array after all", "["+a+","+b+"]", o, "notice: read as one JSON array, not as JSON Lines", a, b),
		is("empty", "\n", o, "fatal: d.jsonl has no rows"),
	)
}

func TestJSONArrays(t *testing.T) {
	const a, b = `{"text":"a"}`, `{"text":"b"}`
	const wrapped = `error: line 1: there is no field "text", but the items of "data" have it; if they are the rows, pipe the file through jq -c '.["data"][]'`
	o := Options{}
	runExamples(t, "d.json",
		is("clean", "[\n "+a+",\n \"]\\\",\",7 ,"+b+",\n]\n", o, a, `{"text":"]\","}`, `{"text":7}`, b),
		is("lines after all", a+"\n"+b, o, a, b),
		is("bad item", "[\n{\n\"text\":NaN},"+b+"]", o, `error: line 3: the field "text": expected a value, found "NaN"`, b),
		is("empty", "[ ]", o, "fatal: d.json has no rows"),
		is("cut after an item", "["+a+",\n", o, a, "fatal: line 2: the array is cut off: it has no closing bracket"),
		is("cut in an item", "["+a+",\n{\"text\":", o, a, "fatal: line 2: the value that starts here is cut off, or lacks a closing bracket"),
		is("no comma", "["+a+b+"]", o, a, "fatal: line 1: expected a comma or the array's closing bracket"),
		is("two arrays", "["+a+"]\n["+b+"]", o, a,
			"fatal: line 2: there is more after the end of the array; if each line is a row, give --data-format jsonl, and to join arrays use jq -c '.[]'"),
		is("comment", "// rows\n["+a+"]", o, "fatal: line 1: expected a value, found a comment, which JSON does not allow"),
		is("wrapped", `{"data":[`+a+`]}`, o, wrapped),
		is("wrapped, a row a line", "{\"data\":[\n"+a+"\n]}", o, wrapped),
		is("code fence", "```json\n[]\n```", o, "fatal: line 1: this is a Markdown code fence; remove it"),
		is("one object", `{"total":1}`, o, `error: line 1: there is no field "text"; the fields are "total" (choose with --map text=FIELD); --data-format files checks the whole file`),
		is("one document", `{"total":1}`, with("order:object"), `d.json {"order":{"total":1}}`),
	)
}
