package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// The methods of bigQueryModel take nil for another delivery type.
type bigQueryModel struct {
	Table               types.String `tfsdk:"table"`
	WriteMetadata       types.Bool   `tfsdk:"write_metadata"`
	UseTopicSchema      types.Bool   `tfsdk:"use_topic_schema"`
	UseTableSchema      types.Bool   `tfsdk:"use_table_schema"`
	DropUnknownFields   types.Bool   `tfsdk:"drop_unknown_fields"`
	ServiceAccountEmail types.String `tfsdk:"service_account_email"`
}

func bigQueryAttribute() schema.SingleNestedAttribute {
	checkTable := textRule(func(table string) error {
		_, err := spec.ParseTable(table)
		return err
	})
	const description = "Writes each message as a row of a table, " +
		"in the SQLite file `tables/PROJECT.DATASET.sqlite` of the emulator's data folder."
	return optionalGroup(description, attributes{
		"table": requiredText("`PROJECT.DATASET.TABLE` or `PROJECT:DATASET.TABLE`. "+
			"A missing table is created, except with `use_table_schema` or in a declared dataset.", checkTable),
		"write_metadata":        optionalFlag("Adds the columns `subscription_name`, `message_id`, `publish_time` and `attributes`.", false),
		"use_topic_schema":      optionalFlag("Takes the columns from the topic's schema, in place of one `data` column.", false),
		"use_table_schema":      optionalFlag("Fits JSON payloads to the columns of an existing table. Not with `use_topic_schema`.", false),
		"drop_unknown_fields":   optionalFlag("Drops a field that has no column, where otherwise the row would fail.", false),
		"service_account_email": exportAccountAttribute("table"),
	})
}

func (m *bigQueryModel) check() error {
	if m == nil {
		return nil
	}
	return m.settings().CheckCombination()
}

func (m *bigQueryModel) settings() *spec.BigQuery {
	if m == nil {
		return nil
	}
	return &spec.BigQuery{
		Table: m.Table.ValueString(), WriteMetadata: m.WriteMetadata.ValueBool(), UseTopicSchema: m.UseTopicSchema.ValueBool(),
		UseTableSchema: m.UseTableSchema.ValueBool(), DropUnknownFields: m.DropUnknownFields.ValueBool(),
	}
}

func newBigQueryModel(actual *spec.BigQuery, account string) *bigQueryModel {
	if actual == nil {
		return nil
	}
	return &bigQueryModel{
		Table:               types.StringValue(actual.Table),
		WriteMetadata:       types.BoolValue(actual.WriteMetadata),
		UseTopicSchema:      types.BoolValue(actual.UseTopicSchema),
		UseTableSchema:      types.BoolValue(actual.UseTableSchema),
		DropUnknownFields:   types.BoolValue(actual.DropUnknownFields),
		ServiceAccountEmail: types.StringValue(account),
	}
}
