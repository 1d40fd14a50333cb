package google_test

import (
	"encoding/json"
	"strings"
	"testing"
)

func udf(name, body string) string {
	return `{"javascriptUdf":{"functionName":"` + name + `","code":` + quoted("const "+name+" = (m, about) => "+body) + `}}`
}

func TestValidateMessageTransform(t *testing.T) {
	t.Parallel()
	r := start(t)
	const call = project + ":validateMessageTransform"
	given := func(transform string) string { return `{"messageTransform":` + transform + `}` }
	for _, e := range []exchange{
		{"POST", call + "?alt=json", given(udf("keep", "m")), 200, `{}`},
		{"POST", "projects/example.com:shop:validateMessageTransform", "\ufeff" + given(udf("keep", "m")) + "\r\n", 200, `{}`},
		{"POST", call, `{"message_transform":` + udf("keep", "m") + `}`, 200, `{}`},
		{"POST", call, given(udf("broken", "(")), 400, `"status":"FAILED_PRECONDITION"`},
		{"POST", call, given(udf("broken", "(")), 400, `"message_transform.javascript_udf.code `},
		{"POST", call, given(`{"javascriptUdf":{"functionName":"absent","code":"1"}}`), 400, "defines no such function"},
		{"POST", call, given(`{"compression":{}}`), 501, `"message_transform.compression is not implemented`},
		{"POST", call, given(`{"colour":1}`), 400, `unknown field \"colour\"`},
		{"POST", call, `{"colour":1}`, 400, `unknown field \"colour\"`},
		{"POST", call, "", 400, `"message_transform is empty`},
		{"POST", call, given(udf("keep", "m")) + "{}", 400, "not a valid ValidateMessageTransformRequest"},
		{"POST", "projects/a%20b:validateMessageTransform", given(udf("keep", "m")), 400, `"project `},
	} {
		r.expect(e)
	}
}

func TestTestMessageTransforms(t *testing.T) {
	t.Parallel()
	r := start(t)
	const call, hello = project + ":testMessageTransforms", `"message":{"data":"aGk=","attributes":{"a":"b"},"orderingKey":"k"}`
	shout, drop := udf("shout", "({data: m.data.toUpperCase()})"), udf("drop", "null")
	disabled := strings.TrimSuffix(drop, "}") + `,"disabled":true}`
	known := udf("known", "({data: m.data, attributes: {keys: Object.keys(about).join()}})")
	given := func(transforms ...string) string {
		return `{` + hello + `,"messageTransforms":{"messageTransforms":[` + strings.Join(transforms, ",") + `]}}`
	}
	const shouted = `{"transformedMessage":{"data":"SEk=","attributes":{"a":"b"},"orderingKey":"k"}}`
	r.expect(exchange{"PATCH", orders + "?updateMask=messageTransforms", `{"topic":{"messageTransforms":[` + known + `]}}`, 200, "known"})
	r.subscribe(`"messageTransforms":[` + known + `]`)

	for _, e := range []exchange{
		{"POST", call, given(shout, drop, known), 200, `{"transformedMessages":[` + shouted + `,{"filteredMessage":{}}]}`},
		{"POST", call, given(disabled, shout), 200, `{"transformedMessages":[{"transformedMessage":{"data":"aGk=","attributes":{"a":"b"},"orderingKey":"k"}},` + shouted + `]}`},
		{"POST", call, `{` + hello + `,"topic":"` + orders + `"}`, 200, `"keys":"ordering_key"`},
		{"POST", call, `{` + hello + `,"subscription":"` + worker + `"}`, 200, `"keys":"message_id,ordering_key,publish_time"`},
		{"POST", call, `{` + hello + `,"topic":"` + dead + `"}`, 200, `{}`},
		{"POST", call, strings.Replace(given(udf("id", "({data: m.data, attributes: about})")), `"orderingKey":"k"`, `"messageId":"7","publishTime":"2030-01-02T03:04:05Z"`, 1),
			200, `"attributes":{"message_id":"7","publish_time":"2030-01-02T03:04:05Z"}`},

		{"POST", call, given(shout, udf("broken", "(")), 400, `"message_transforms[1].javascript_udf.code `},
		{"POST", call, given(shout, shout), 400, "each transform needs its own name"},
		{"POST", call, given(), 400, "message_transforms is empty"},
		{"POST", call, `{` + hello + `}`, 400, "exactly one of"},
		{"POST", call, `{` + hello + `,"topic":"` + orders + `","subscription":"` + worker + `"}`, 400, "exactly one of"},
		{"POST", call, `{` + hello + `,"topic":"` + orders + `2"}`, 404, "orders2"},
		{"POST", call, `{` + hello + `,"subscription":"worker"}`, 400, "must look like"},
		{"POST", call, `{"topic":"` + orders + `"}`, 400, "message.data is empty"},
	} {
		r.expect(e)
	}

	_, body := r.rest("POST", call, given(shout, udf("fail", "{ throw new Error('no good') }"), drop))
	var reply struct {
		TransformedMessages []struct {
			FailedMessage struct {
				Error struct {
					Code    int
					Message string
				}
			}
		}
	}
	check(t, json.Unmarshal([]byte(body), &reply))
	if steps := reply.TransformedMessages; len(steps) != 2 || steps[1].FailedMessage.Error.Code != 3 || !strings.Contains(steps[1].FailedMessage.Error.Message, "no good") {
		t.Errorf("got %s; want a transformed message, then the failure", body)
	}
	r.expect(exchange{"POST", worker + ":pull", `{"maxMessages":1,"returnImmediately":true}`, 200, `{}`})
}
